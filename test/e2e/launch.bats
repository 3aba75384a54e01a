#!/usr/bin/env bats
# carm profile as the parent of a command: its orphans, its signals and its limits.
# shellcheck disable=SC2016,SC2030,SC2031,SC2154
# bats file_tags=imports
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
    loop_in_terminal "sh -c 'kill -STOP $collector; echo \$\$ >command.pid'"
    wait_until test -s command.pid
    wait_until is_gone "$(<command.pid)"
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
        for _ in $(seq "$2"); do
            "$1" fail 0
            # Programs that one sender serves share a file.
            while ls -d /tmp/carm-*/run-"$CARM_RUN_ID"-* >/dev/null 2>&1; do sleep 0.01; done
        done' "$CARM" "$PROGRAMS/lifecycle" "$1"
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
    perl -e 'pipe R, W; close R; open STDERR, ">&W"; $SIG{PIPE} = "DEFAULT"; exec @ARGV' \
        "$CARM" import spooled
    equal "$(ls spooled)$(ls tmp)" ""
    flops_are a 1000
}

@test "and when its stderr is closed" {
    spool_programs 1
    echo rubbish >spooled/0000000000000001-1.spool
    run -1 sh -c 'exec "$0" import spooled 2>&-' "$CARM"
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

# limit OPTION VALUE: from here on, carm starts from a shell that has set this limit.
limit() {
    under=("${as_user[@]}" bash -c 'ulimit "$0" "$1" && "${@:2}"; exit $?' "$1" "$2")
}

# ulimit -u counts all of a user's processes, and does not bind root.
become_user_without_processes() {
    ((EUID == 0)) || skip "it needs a user with no other processes"
    needs_program setpriv
    local id=$((40000 + BASHPID % 20000))
    mkdir bin lib
    cp "$CARM" "$CARMD" "$PROGRAMS/lifecycle" bin
    cp "$RUNTIME" lib
    CARM=$PWD/bin/carm CARMD=$PWD/bin/carmd PROGRAMS=$PWD/bin
    chown -R "$id" .
    chmod o+x "$BATS_RUN_TMPDIR"
    as_user=(setpriv --reuid="$id" --regid="$id" --clear-groups)
}

# is_measured_under OPTION VALUE...: each limit gives the program's status, and a whole record.
is_measured_under() {
    for value in "${@:2}"; do
        echo "ulimit $1 $value"
        rm -rf data
        limit "$1" "$value"
        profile -- "$PROGRAMS/lifecycle" fail 3 3>&- 4>&-
        equal "$status" 3
        holds '.metadata.complete and .metadata.exit_status == 3 and point("a").calls == 1'
        nothing_is_unfinished
    done
}

@test "a program is measured and stored under any ulimit -n from 8" {
    is_measured_under -n {8..40}
}

@test "and under any ulimit -u that has room for carm and the program" {
    become_user_without_processes
    is_measured_under -u {3..12} {64..67}
}

@test "and under a small ulimit -v or -d" {
    is_measured_under -v 40000 60000 100000 200000 320000 400000
    is_measured_under -d 20000 100000
}

@test "the command has its limits as the user set them, though carm raises its own" {
    for setting in "-n 16" "-Sn 8" "-Su 5" "-Sv 100000" "-Sd 100000"; do
        limit "${setting% *}" "${setting#* }"
        profile -- cat /proc/self/limits
        equal "$status" 0
        equal "$output" "$("${under[@]}" cat /proc/self/limits)"
        has_file "$RECORDS"
    done
}

@test "under a low ulimit -u, carm is one thread while the command runs, even with a service" {
    become_user_without_processes
    under=("${as_user[@]}")
    for mode in private shared; do
        [[ $mode == private ]] || start_collector
        limit -Su $(($(ps -L -U "$(stat -c %u .)" | wc -l) + 20))
        profile -- sh -c 'ps -o nlwp= -p $PPID; ps -o comm= --ppid $PPID; "$0" fail 0' "$PROGRAMS/lifecycle"
        equal "$(xargs <<<"$output")" "1 sh"
        flops_are a 1000
        under=("${as_user[@]}")
    done
    grep -q "stored in" carmd.log
}

@test "with no room for a child, carm becomes the command, and carm import stores the totals" {
    limit -n 6
    profile -- "$PROGRAMS/lifecycle" fail 3 3>&- 4>&-
    equal "$status" 3
    says "ulimit -n is too low"
    says "carm import"
    nothing_is_stored
    limit -n 10
    run -0 "${under[@]}" "$CARM" import 3>&- 4>&-
    flops_are a 1000
    limit -n 6
    run -127 "${under[@]}" "$CARM" profile -- no-such-program 3>&- 4>&-
}

@test "if the collector cannot start after the command, carm import stores the run" {
    become_user_without_processes
    limit -u 8
    profile -- sh -c 'chmod -x bin/carmd; exec "$0" fail 3' "$PROGRAMS/lifecycle"
    equal "$status" 3
    says "run 'carm import'"
    chmod +x bin/carmd
    run -0 "${as_user[@]}" "$CARM" import
    flops_are a 1000
    holds '.metadata | .complete and .exit_status == 3'
    nothing_is_unfinished
}

@test "a program of the system is measured even where carm and it cannot both run" {
    become_user_without_processes
    limit -u 2
    profile --aggregation global -- sort /etc/passwd
    equal "$status" 0
    equal "$output" "$(sort /etc/passwd)"
    says "ulimit -u is too low"
    run -0 "${as_user[@]}" "$CARM" import
    holds '.metadata | .complete and .command == "sort /etc/passwd"'
    nothing_is_unfinished
}

@test "under ulimit -u, carm takes one process from the command and no more" {
    become_user_without_processes
    count='my $n = 0; pipe R, W; while (defined(my $pid = fork)) { close W, <R>, exit unless $pid; $n++ }
        close W; 1 while wait > 0; print $n'
    for processes in 5 12 40; do
        limit -u "$processes"
        profile --backend clock --aggregation global -- perl -e "$count"
        equal "$output" $(($("${under[@]}" perl -e "$count") - 1))
        is_clean_run
    done
}

@test "under a tight limit, --merge-runs, a crash and a missing program are as ever" {
    needs_engine
    limit -n 12
    profile --merge-runs -- "$PROGRAMS/lifecycle" fail 0
    holds '.metadata.notes == "merged from 2 runs" and point("a").total_flops == 1000'
    profile -- "$PROGRAMS/lifecycle" die_by_signal 11
    equal "$status" 139
    is_incomplete a
    run -127 "${under[@]}" "$CARM" profile -- no-such-program
    profile --backend papi -- "$PROGRAMS/lifecycle" fail 0
    equal "$status" 125
    has_records 2
}

@test "with too few descriptors for ZeroMQ, each command says so and none aborts" {
    start_collector --listen "ipc://$PWD/service"
    limit -n 12
    profile --collector "ipc://$PWD/service" -- "$PROGRAMS/lifecycle" fail 0
    says "ulimit -n is too low to reach the collector"
    flops_are a 1000
    run --separate-stderr -0 "${under[@]}" "$CARM" env --collector "ipc://$PWD/service"
    says "ulimit -n is too low"
    run --separate-stderr -1 "${under[@]}" "$CARM" import --collector "ipc://$PWD/service"
    says "ulimit -n is too low"
    run --separate-stderr -1 "${under[@]}" "$CARMD" --gui-host 127.0.0.1 --gui-port 0
    says "ulimit -n is too low"
}

@test "--backend perf counts under a tight limit too" {
    fake_cpu icx 8
    under=(prlimit --nofile=30 "${under[@]}")
    counted perf -- f64x4:1000
    says "ulimit -n is low"
    totals_are 8000 96000
}

@test "functions get their names though the programs have more files than carm may open" {
    needs_engine
    cat >spin.c <<'END'
#include <time.h>
int main(void)
{
    for (volatile double x = 1; clock() < CLOCKS_PER_SEC / 5;)
        for (int i = 0; i < 1000000; i++)
            x += 1;
}
END
    cc -O1 -g spin.c -o spin
    for copy in {1..12}; do
        cp spin "spin$copy"
    done
    limit -n 12
    profile --aggregation function -- sh -c 'for program in ./spin?*; do $program; done'
    equal "$status" 0
    is_clean_run
    equal "$(record '[.points[].code | select(.function == "main" and .source)] | length')" 12
}
