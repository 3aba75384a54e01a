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

# ending_of COMMAND...: prints what its parent sees, which a shell would blur.
ending_of() {
    perl -e 'system @ARGV; print $? & 127 ? "signal " . ($? & 127) : "exit " . ($? >> 8),
        $? & 128 ? " with a core" : ""' "$@"
}

@test "carm dies of the program's signal, once it has stored the result and cleaned up" {
    ulimit -c "$(ulimit -Hc)"
    for signal in 3 6 9 11 13 15 40; do
        ending=$(ending_of env --default-signal "$CARM" profile --machine-name test -- \
            sh -c 'ulimit -c 0; exec "$0" die_by_signal "$1"' "$PROGRAMS/lifecycle" "$signal")
        equal "$ending" "signal $signal"
        equal "$(record .metadata.exit_status)" $((128 + signal))
        equal "$(ls tmp)" ""
    done
}

@test "an exit status above 128 stays an exit status" {
    equal "$(ending_of "$CARM" profile -- "$PROGRAMS/lifecycle" fail 130)" "exit 130"
}

# loop_in_terminal COMMAND: a shell profiles it twice, and gets what is written to descriptor 4 as keys.
loop_in_terminal() {
    needs_program script
    echo "for i in 1 2; do echo \$i >>rounds; '$CARM' profile --machine-name test -- $1; done" >loop
    mkfifo keys
    exec 4<>keys
    in_background env --default-signal sh -c 'exec script -qec "exec bash loop" /dev/null <keys >screen'
}

@test "Ctrl-C stops a shell's loop around carm" {
    loop_in_terminal "$PROGRAMS/lifecycle run_until_signalled"
    wait_until test -e ready
    printf '\3' >&4
    wait_until is_gone "$job"
    equal "$(<rounds)" 1
    equal "$(record .metadata.exit_status)" 130
}

@test "so does a Ctrl-C while the result is being stored" {
    start_collector
    loop_in_terminal "sh -c 'kill -STOP $collector; echo \$\$ >command'"
    wait_until test -s command
    wait_until is_gone "$(<command)"
    printf '\3' >&4
    wait_until grep -q '\^C' screen
    kill -CONT "$collector"
    wait_until is_gone "$job"
    equal "$(<rounds)" 1
    equal "$(ls tmp)" ""
}

@test "a program that answers Ctrl-C itself keeps its status, and the loop goes on" {
    loop_in_terminal "sh -c '[ -e ready ] && exit; trap \"exit 0\" INT; touch ready; while :; do sleep 0.05; done'"
    wait_until test -e ready
    printf '\3' >&4
    wait_until is_gone "$job"
    equal "$(xargs <rounds)" "1 2"
}

listed_runs() {
    "$CARM" runs | grep -cw test
}

# spool_programs COUNT: that many programs under one carm env, which has no collector.
spool_programs() {
    sh -c 'eval "$("$0" env --machine-name test --app-name "" --aggregation region_merged)"
        for _ in $(seq "$2"); do "$1" fail 0; done' "$CARM" "$PROGRAMS/lifecycle" "$1"
    mkdir spooled
    mv data/carm/.unfinished/*.spool spooled
}

# import_copies FILE...: the files stay, as they do after an import that was killed.
import_copies() {
    mkdir -p copies
    cp "$@" copies
    run --separate-stderr -0 "$CARM" import copies
    equal "$(ls copies)" ""
}

@test "carm import finishes its work when nobody reads what it prints" {
    spool_programs 1
    perl -e 'pipe my $reader, STDERR; close $reader; $SIG{PIPE} = "DEFAULT"; exec @ARGV' "$CARM" import spooled
    equal "$(ls spooled)$(ls tmp)" ""
    flops_are a 1000
}

@test "a run that the disk had no room for is listed once, however often it is imported" {
    mkdir -p data/carm/test
    touch data/carm/test/runs
    profile -- "$PROGRAMS/lifecycle" fail 3
    equal "$status" 125
    mv data/carm/.unfinished/*.journal .
    rm data/carm/test/runs
    for _ in 1 2 3; do
        import_copies ./*.journal
        equal "$(listed_runs)" 1
    done
    flops_are a 1000
    holds '.metadata | .complete and .exit_status == 3'
    equal "$(find data/carm/test/runs -type f | wc -l)" 1
}

@test "spool files that are imported again, or some of them, add nothing" {
    spool_programs 2
    files=(spooled/*)
    import_copies "${files[@]}"
    import_copies "${files[@]}"
    says "nothing new to store"
    import_copies "${files[1]}"
    has_records 1
    flops_are a 2000
}

@test "the next program of one carm env is another run, and is listed once too" {
    spool_programs 2
    for file in spooled/* spooled/*; do
        import_copies "$file"
    done
    has_records 2
    equal "$(listed_runs)" 2
}

@test "raw rows without their record do not pass for a stored run" {
    spool_programs 1
    import_copies spooled/*
    rm "$RECORDS"
    import_copies spooled/*
    flops_are a 1000
}
