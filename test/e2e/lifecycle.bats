#!/usr/bin/env bats
# The runtime as a guest: however the program ends, its status and its measurements come through.
# shellcheck disable=SC2016,SC2154
load helpers

@test "a failing program's status comes through" {
    profile -- "$PROGRAMS/lifecycle" fail 3
    equal "$status" 3
    flops_are a 1000
    holds '.metadata | .exit_status == 3 and .complete'
}

@test "a crash or a kill keeps what was measured just before it" {
    for backend in clock auto; do
        for signal in 6 9 11; do
            profile --backend "$backend" -- "$PROGRAMS/lifecycle" die_by_signal "$signal"
            equal "$status" $((128 + signal))
            warns_once "killed by signal $signal"
            is_incomplete a
        done
    done
    flops_are a 1000
}

@test "a crash behind a shell is marked too" {
    profile -- sh -c '"$0" die_by_signal 11; exit $?' "$PROGRAMS/lifecycle"
    equal "$status" 139
    is_incomplete a
}

@test "a crash in a region keeps its progress" {
    profile -- "$PROGRAMS/lifecycle" crash_in_region 1500
    equal "$status" 139
    flops_are a 1000
    flops_are doomed 500
    is_incomplete doomed
    says "region 'doomed' was open"
}

@test "_exit loses nothing" {
    profile -- "$PROGRAMS/lifecycle" underscore_exit 5
    equal "$status" 5
    flops_are a 1000
    holds .metadata.complete
    scenario lifecycle underscore_exit_in_region
    flops_are a 1000
    is_incomplete a
}

@test "a program may close all its descriptors" {
    profile -- env -u CARM_LEDGER_DIR "$PROGRAMS/lifecycle" close_descriptors
    equal "$status" 0
    flops_are a 1000
    flops_are b 2000
    is_clean_run
    [[ -e mine && ! -s mine ]]
}

@test "a forked child is a process of its own, and nothing counts twice" {
    for by_raw_system_call in 0 1; do
        profile --aggregation region_per_thread -- "$PROGRAMS/lifecycle" fork_between_regions \
            "$by_raw_system_call"
        equal "$status" 0
        flops_are rank0_thread0_parent 2000
        flops_are rank1_thread0_child 20
        holds '.points | length == 2'
        is_clean_run
    done
}

@test "a region that is open at a fork stays the parent's" {
    scenario lifecycle fork_in_region
    flops_are shared 1100
    flops_are child 20
    warns_once "region 'shared' was open at a fork"
}

@test "a region may start other programs" {
    scenario lifecycle spawn_in_region
    flops_are a 2000
    is_clean_run
}

@test "a region that waits for busy child processes says that it lacks their work" {
    scenario lifecycle busy_child_in_region
    all_flops_are pool 1000 after 20
    warns_once "region 'pool' waited for child processes, and does not hold their work"
}

@test "exec keeps the regions before it" {
    scenario lifecycle exec_self 0
    flops_are before 30
    flops_are a 1000
    is_clean_run
    scenario lifecycle exec_self 1
    flops_are open 7
    is_incomplete open
}

@test "pthread_exit in main ends with the last thread, and flushes its output" {
    scenario lifecycle main_leaves_first
    equal "$output" "buffered until exit"
    flops_are main 1000
    flops_are worker 20
    is_clean_run
}

@test "a signal to carm reaches the program" {
    in_background "$CARM" profile --machine-name test -- "$PROGRAMS/lifecycle" run_until_signalled
    wait_until test -e ready
    kill -TERM "$job"
    status=0
    wait "$job" || status=$?
    equal "$status" 143
    is_incomplete lifecycle
}

@test "a process that outlives the command is reported" {
    profile -- sh -c '"$0" run_until_signalled >/dev/null 2>&1 3>&- &
        until [ -e ready ]; do sleep 0.05; done' "$PROGRAMS/lifecycle"
    says "1 measured process had not finished"
    is_incomplete a
}

@test "errno, signals, descriptors and children are as without carm" {
    export PAPI_EVENTS=no-such-event
    native=$(LD_PRELOAD=$RUNTIME "$PROGRAMS/lifecycle" observe_self 2>/dev/null)
    measured=$("$CARM" profile --machine-name test -- "$PROGRAMS/lifecycle" observe_self 2>/dev/null)
    equal "$measured" "$native"
    holds '.points | length == 1'
}

@test "the runtime holds none of the program's descriptors open" {
    profile -- sh -c '"$0" close_stdout_early | { cat; touch seen; }' "$PROGRAMS/lifecycle"
    equal "$(grep -c failed <<<"$stderr")" 0
    flops_are a 1000
}

# bats test_tags=unsanitized
@test "with no collector and no ledger file, the program runs as usual" {
    run --separate-stderr -3 env LD_PRELOAD="$RUNTIME" CARM_RUN_ID=1 \
        CARM_COLLECTOR="ipc://$PWD/absent" "$PROGRAMS/lifecycle" fail 3
    equal "$output$stderr" ""
}

# bats test_tags=unsanitized
@test "a program under tight limits still runs, and is measured" {
    for limit in "-v 60000" "-v 80000" "-n 6"; do
        profile -- sh -c 'ulimit $1; "$0" fail 3' "$PROGRAMS/lifecycle" "$limit"
        equal "$status" 3
        holds 'point("a").calls == 1'
    done
}

@test "so does one that may start only one more thread" {
    ((EUID == 0)) || skip "it needs a user with no other processes"
    needs_program setpriv
    home=$(mktemp -d -p /tmp)
    cp "$RUNTIME" "$PROGRAMS/lifecycle" "$home"
    chmod -R a+rX "$home"
    run setpriv --reuid=64321 prlimit --nproc=2 env LD_PRELOAD="$home/${RUNTIME##*/}" CARM_RUN_ID=1 \
        CARM_COLLECTOR="ipc://$home/absent" "$home/lifecycle" fail 3
    rm -r "$home"
    equal "$status:$output" 3:
}

# bats test_tags=unsanitized
@test "the runtime exports its hooks alone, and links libc alone" {
    listed=$(grep -oE '[A-Za-z_0-9]+;' "$BATS_TEST_DIRNAME/../../preload/hooks/exports.map" | tr -d ';')
    equal "$(nm -D --defined-only "$RUNTIME" | awk '{ print $3 }' | sort)" "$(sort <<<"$listed")"
    equal "$(objdump -p "$RUNTIME" | awk '$1 == "NEEDED" && $2 !~ /^(ld-|libdl|libpthread)/ { print $2 }')" \
        libc.so.6
}

@test "a program without regions loads no other library and gets no thread" {
    profile -- sh -c 'grep -cE "zmq|Zydis" /proc/$$/maps; ls /proc/$$/task | wc -l'
    equal "$output" $'0\n1'
}

# bats test_tags=unsanitized
@test "sanitized programs start, and are timed" {
    for program in header_only_asan header_only_tsan; do
        "$PROGRAMS/$program" || continue # older sanitizers cannot start under some kernels
        scenario "$program"
        equal "$output" 1001
        holds 'point("a") | .calls == 1 and (.quality | index("flops-missing") != null)'
        ! has_engine || warns_once "holds a sanitizer"
    done
    [[ -e $RECORDS ]] || skip "no sanitizer runs here"
}

# bats test_tags=unsanitized
@test "the aarch64 runtime times regions" {
    needs_program aarch64-linux-gnu-gcc
    needs_program qemu-aarch64
    [[ $(uname -m) != aarch64 ]] || skip "the other tests run it natively"
    top=$BATS_TEST_DIRNAME/../..
    make -s -C "$top" BUILD="$BUILD" lint-aarch64
    aarch64-linux-gnu-gcc -I "$top" -fno-pie -no-pie "$top/test/e2e/programs/header_only.c" -o app
    profile -- env -u LD_PRELOAD qemu-aarch64 -L /usr/aarch64-linux-gnu \
        -E LD_PRELOAD="$BUILD/aarch64/lib/libcarm_preload.so" ./app
    equal "$output" 1001
    says "needs an x86-64 CPU"
    holds '.metadata.backend == "clock" and point("a").calls == 1'
}
