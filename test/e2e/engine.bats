#!/usr/bin/env bats
# The counting engine never changes what a program computes. The programs check that themselves.
# shellcheck disable=SC2016,SC2154
load helpers

# counts_exactly FLOPS PROGRAM SCENARIO [ARGUMENT...]: for region "a". FLOPS - means its output.
counts_exactly() {
    needs_engine
    scenario "${@:2}"
    flops_are a "${1/#-/$output}"
    is_whole a
    is_clean_run
}

is_timed_but_not_counted() {
    holds "point(\"$1\") | .runtime_s > 0 and (has(\"total_flops\") | not) and
        (.quality | index(\"flops-missing\") != null)"
}

@test "signals at any instruction lose no count, and their handlers count too" {
    counts_exactly - signals storm 0
}

# bats test_tags=unsanitized
@test "nor do signals that arrive in a begin or an end" {
    counts_exactly - signals storm 1
}

@test "nor do signals in hot library code, with or without the cache simulation" {
    needs_engine
    scenario signals storm_in_library
    profile --metrics cache-residency -- "$PROGRAMS/signals" storm_in_library
    equal "$status" 0
}

@test "handlers see the program's own addresses, however they were installed" {
    for way in 0 1 2 3; do
        counts_exactly - signals program_counter "$way"
    done
}

@test "a handler on its own stack may change the context" {
    counts_exactly 200 signals change_context
}

@test "counting goes on after a jump out of a handler" {
    counts_exactly 11000 signals jump_out
}

@test "a string instruction that faults halfway counts once" {
    needs_engine
    LD_BIND_NOW=1 scenario signals fault_in_string
    holds 'point("a").counts.bytes_stored - (1048576 + 4096) | . >= 0 and . < 200'
}

@test "system calls restart or fail as they do natively" {
    counts_exactly 1000 signals interrupted_call
}

@test "the program gets its own handlers back" {
    counts_exactly 1000 signals query_and_chain
}

@test "a handler can unwind into the interrupted code" {
    counts_exactly 1000 signals unwind_from_handler
}

@test "a program that single-steps itself runs natively" {
    needs_engine
    scenario signals single_step
    warns_once "single-steps itself"
}

@test "coroutines on small stacks" {
    counts_exactly 1000 signals switch_contexts
}

@test "the program may use %gs" {
    counts_exactly 1000 signals own_gs
}

@test "C++ exceptions" {
    scenario unwinding exceptions
    flops_are inner 1000
    flops_are outer 11000
    is_clean_run
}

@test "a cancelled thread runs its destructors" {
    scenario unwinding cancellation
    flops_are cancelled 1000
    is_clean_run
}

# bats test_tags=unsanitized
@test "also when the thread that cancels it learns meanwhile that the program has regions" {
    profile -- env LD_PRELOAD="$RUNTIME:$PROGRAMS/slow_cancel.so" "$PROGRAMS/unwinding" cancellation
    equal "$status" 0
    flops_are cancelled 1000
}

@test "a moment of code that cannot be read leaves a partial count" {
    needs_engine
    scenario code_changes unreadable_briefly
    warns_once "code that can be run but not read"
    flops_are a 200000000
    equal "$(record 'point("a").quality')" '["partial"]'
}

@test "a thread from before the first region soon runs natively" {
    counts_exactly 1000 code_changes thread_from_before_regions
    is_clean_run
}

@test "patched code is translated again" {
    counts_exactly 1000 code_changes patch_in_region
    counts_exactly 1000 code_changes patch_between_regions
}

@test "a library that another thread replaces is translated again" {
    needs_engine
    for from_a_region in 0 1; do
        scenario code_changes reload_library "$from_a_region" "$PROGRAMS"/plugin{1,2}.so
        flops_are a 1000
        holds 'point("a").quality | index("partial") == null'
    done
}

# bats test_tags=unsanitized
@test "a full cache is emptied, and no count is lost" {
    ulimit -v $((1 << 20)) # which makes the cache small
    counts_exactly 200000 code_changes overflow_cache
    profile --aggregation function --ignore-regions -- "$PROGRAMS/code_changes" overflow_cache
    holds '[.points[].total_flops] | add == 200000'
}

@test "an unknown opcode runs natively, and the next region counts" {
    needs_engine
    scenario code_changes unknown_opcode
    warns_once "an instruction that it does not know"
    holds 'point("probe").quality | index("partial") != null'
    flops_are after 1000
}

# bats test_tags=unsanitized
@test "a process's own seccomp filter is never tripped" {
    needs_engine
    for when_and_how in 0 1 2 3; do
        scenario sandbox own_filter "$when_and_how"
        equal "$output" alive
        warns_once "its own seccomp filter"
        flops_are before 1000
        is_timed_but_not_counted sandboxed
    done
}

@test "the runtime's threads are gone before a filter is in force" {
    scenario sandbox alone_under_filter
}

@test "strict seccomp mode ends the measuring, not the program" {
    scenario sandbox strict_mode
    equal "$output" alive
    says "strict seccomp mode"
    flops_are before 1000
}

@test "it counts under a container's filter, as a user who is not root" {
    as_user=()
    if ((EUID == 0)); then
        needs_program setpriv
        as_user=(setpriv --reuid=65534 --regid=65534 --clear-groups)
    fi
    home=$(mktemp -d -p /tmp)
    cp -r "$BUILD/bin" "$BUILD/lib" "$PROGRAMS/sandbox" "$PROGRAMS/lifecycle" "$home"
    chmod -R a+rwX "$home"
    run env -C "$home" TMPDIR="$home" "${as_user[@]}" ./sandbox in_container bin/carm profile \
        --output-dir data/carm --machine-name test -- ./lifecycle close_descriptors
    cp -r "$home/data" . || true
    rm -r "$home"
    equal "$status" 0
    flops_are lifecycle 3000
    is_clean_run
}

@test "it counts where no memory may be both writable and executable" {
    run -0 "$PROGRAMS/sandbox" without_writable_code "$CARM" profile --machine-name test -- \
        "$PROGRAMS/regions" simple
    flops_are regions 1000
}

# bats test_tags=unsanitized
@test "it counts under a limit on address space" {
    profile -- sh -c 'ulimit -v 1000000; "$0" per_thread' "$PROGRAMS/openmp"
    flops_are a 6000
    profile -- sh -c 'ulimit -v 200000; "$0" simple' "$PROGRAMS/regions"
    flops_are a 1000
}

# bats test_tags=unsanitized
@test "a process that holds Go runs natively, timed and flagged" {
    needs_engine
    profile --backend dbi -- "$PROGRAMS/header_only_go"
    equal "$status:$output" 0:1001
    warns_once "holds Go"
    is_timed_but_not_counted a
}

# bats test_tags=unsanitized
@test "so does one that holds a JVM" {
    needs_engine
    cp "$PROGRAMS/plugin1.so" libjvm.so
    LD_PRELOAD=$PWD/libjvm.so scenario header_only
    warns_once "holds a JVM"
    is_timed_but_not_counted a
}
