#!/usr/bin/env bats
# Whichever allocation or write fails in the runtime or the sender, the program's result is
# unchanged, and the run is whole or flagged.
# shellcheck disable=SC2016,SC2030,SC2031,SC2154
load helpers

# Failed writes send files to folders that all runs on a host share, so the test gets its own. With
# the results in memory too, the collector does not wait for a disk.
prepare() {
    needs_engine
    unshare --mount true || skip "it needs a mount namespace"
    run "$PROGRAMS/fail_nth" write once 0 /bin/true true 3>/dev/null
    ((status != 77)) || skip "the kernel lacks the seccomp notifications of Linux 5.19"
    (umask 077 && mkdir -p data "/tmp/carm-$UID")
    in_background unshare --mount sh -c 'for folder in /var/tmp /dev/shm "$0" data; do
        mount -t tmpfs -o mode=700 none "$folder" || exit; done
        touch mounted && exec sleep 300' "/tmp/carm-$UID"
    wait_until test -e mounted
    under=(nsenter --target "$job" --mount --wd="$PWD")
    results=/proc/$job/root$PWD/data
}

sweep() {
    "${under[@]}" bash "$BATS_TEST_DIRNAME/failure_sweep.bash" "$1" 3>&-
}

# all_runs_hold profile|env CALL...: no run breaks a promise, and each of the calls has failed.
all_runs_hold() {
    local program

    for program in under_failures under_failures_regions; do
        run -3 "$PROGRAMS/$program" run
        echo "$output" >"$program.out"
    done
    find "$results" -name applications.jsonl -exec jq -r -f "$BATS_TEST_DIRNAME/failure_verdict.jq" {} + >verdicts
    awk -v command="$1" -v wanted="$(IFS=,; echo "${*:2}")" -f "$BATS_TEST_DIRNAME/failure_check.awk" \
        verdicts runs/*.status
}

no_run_is_open() {
    ! has_file "$results/carm/.unfinished/*.journal"
}

RUNTIME_CALLS=("runtime "{mmap,mremap,create,fallocate,ftruncate,populate} "sender "{malloc,mmap})

@test "under carm profile, each allocation and each write may fail" {
    prepare
    sweep profile
    all_runs_hold profile "${RUNTIME_CALLS[@]}" "sender send"
}

@test "under carm env with a collector, each allocation and each write may fail" {
    prepare
    start_collector
    sweep env
    wait_until no_run_is_open
    run -0 "${under[@]}" "$CARM" import
    all_runs_hold env "${RUNTIME_CALLS[@]}" "runtime mkdir" "sender send"
}

@test "under carm env with spool files, each allocation and each write may fail" {
    prepare
    sweep env
    run -0 "${under[@]}" "$CARM" import
    all_runs_hold env "${RUNTIME_CALLS[@]}" "runtime mkdir" "sender "{mkdir,create,write,rename}
}
