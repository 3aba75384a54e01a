#!/usr/bin/env bats
# carm profile as the parent of a command: its orphans, its signals and its limits.
# shellcheck disable=SC2016,SC2030,SC2031,SC2154
load helpers

is_gone() {
    [[ ! -e /proc/$1 ]]
}

parent_is() {
    (($(ps -o ppid= -p "$1") == $2))
}

@test "carm adopts the command's orphans, and reaps them while the command goes on" {
    start_profile -- sh -c '(sh -c "echo \$\$ >orphan; until [ -e go ]; do sleep 0.05; done; exit 9" &)
        until [ -e stop ]; do sleep 0.05; done; "$0" fail 3' "$PROGRAMS/lifecycle"
    wait_until test -s orphan
    wait_until parent_is "$(<orphan)" "$profiler"
    touch go
    wait_until is_gone "$(<orphan)"
    touch stop
    end_profile
    equal "$status" 3
    flops_are a 1000
    holds .metadata.complete
}

@test "the place that a launcher gave to carm itself is passed on, and only then" {
    show='echo "${CARM_OUTER_PLACE-unset}"; echo "$OMPI_MCA_orte_launch_agent"'
    place=SLURM_PROCID,0,4,77,2
    CARM_OUTER_PLACE=stale profile -- sh -c "$show"
    equal "${lines[0]}" unset
    export SLURM_PROCID=0 SLURM_STEP_NUM_TASKS=4 SLURM_JOB_ID=77 SLURM_STEP_ID=2
    profile -- sh -c "$show"
    equal "${lines[0]}" "$place"
    [[ ${lines[1]} == *" CARM_OUTER_PLACE=$place "* ]]
    run --separate-stderr -0 sh -c 'eval "$("$0" env)"; '"$show" "$CARM"
    equal "${lines[0]}" "$place"
}

@test "every cluster launcher gets a port for other hosts, and a program of a similar name none" {
    for word in jsrun /opt/bin/flux mpiexec.hydra aprun; do
        profile -- sh -c 'echo "${CARM_NETWORK%:*}"' "$word"
        equal "$word $output" "$word tcp://127.0.0.1"
    done
    for word in flux.x srun2 make; do
        profile -- sh -c 'echo "${CARM_NETWORK-none}"' "$word"
        equal "$word $output" "$word none"
    done
}
