#!/usr/bin/env bats
# Code that a program generates is counted, and never runs stale.
# shellcheck disable=SC2016,SC2154
load helpers

SOURCES=$BATS_TEST_DIRNAME/../..

@test "generated code is counted exactly, however it is rewritten or replaced" {
    needs_engine
    for kind in writable two_views replaced as_debugger; do
        for metrics in "" "--metrics cache-residency"; do
            # shellcheck disable=SC2086
            profile $metrics -- "$PROGRAMS/generated" $kind
            ((status != 77)) || skip "the kernel refuses writes to /proc/self/mem"
            equal "$status" 0
            all_flops_are between 55000 inside 55000
            is_whole between
            is_whole inside
        done
    done
}

@test "code may change its own next instruction, and wait for another thread to change it" {
    needs_engine
    scenario generated changes_itself 100
    flops_are a 1000
    is_clean_run
}

@test "signals leave generated code's registers, flags and counts as they are" {
    needs_engine
    scenario generated interrupted 20000000
    flops_are a 20000000
    holds 'point("a").counts.bytes_stored >= 16 * 2e7'
}

@test "code that changes all the time runs natively, and is flagged" {
    needs_engine
    scenario generated changes_itself 20000
    warns_once "code that the program rewrites all the time"
    holds 'point("a").quality | any(. == "partial" or . == "flops-missing")'
    flops_are after 1000
}

# bats test_tags=unsanitized
@test "its functions and loops are named from a perf map, a jitdump or GDB's interface" {
    needs_engine
    profile --aggregation loop -- "$PROGRAMS/generated" named 120000000
    equal "$status" 0
    all_flops_are "one/1 loop at 0xd" 120000000 "two loop at 0x11" 120000000 \
        "module.three loop at 0x15" 120000000 "(generated code)" 120000000 \
        "five and more loop at 0x1d" 120000000
}

@test "a kernel that LIBXSMM generates is counted" {
    needs_built small_gemm
    profile -- "$PROGRAMS/small_gemm" products 1000
    ((status != 77)) || skip "LIBXSMM generates no code for this CPU"
    flops_are a $((2 * 16 * 16 * 16 * 1000))
    is_clean_run
}

# The first region ends the translation of the interpreter's start, which would take seconds.
@test "the Numba example has the counts that it expects, under the function's name" {
    needs_engine
    find_python numba
    export PYTHONDONTWRITEBYTECODE=1 PYTHONPATH=$SOURCES/bindings/python
    profile --aggregation function -- "$python" -c 'import carm, runpy, sys
with carm.region("start"): pass
runpy.run_path(sys.argv[1], run_name="__main__")' "$SOURCES/examples/axpy-numba/axpy.py"
    equal "$output" "expected: 409600000 FLOPs"
    holds '.points[0] | .total_flops == 409600000 and (.label | test("axpy$|^.generated code.$"))'
    is_clean_run
}

@test "Julia's code is counted, through carm's module" {
    needs_engine
    needs_program julia
    script=(julia --startup-file=no "$BATS_TEST_DIRNAME/programs/axpy.jl" "$SOURCES/bindings/julia/Carm.jl")
    equal "$("${script[@]}")" "550.0 false"
    profile -- "${script[@]}"
    equal "$output" "550.0 true"
    all_flops_are macro 2048000 function 204800
}
