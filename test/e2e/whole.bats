#!/usr/bin/env bats
# Programs without regions, and their functions and loops.
# shellcheck disable=SC2016,SC2030,SC2031,SC2154
# bats file_tags=timed
load helpers

# by MODE [OPTION...] -- SCENARIO [NUMBER]
by() {
    local options=(--aggregation "$1")
    needs_engine
    while shift && [[ $1 != -- ]]; do
        options+=("$1")
    done
    profile "${options[@]}" -- "$PROGRAMS/whole" "${@:2}"
    equal "$status" 0
}

counts_of() {
    record "point(\"$1\").counts" | jq -cS .
}

counts_are() {
    equal "$(counts_of "$1")" "$(jq -ncS "$2")"
}

# The points of the newest record add up to the rows of its threads.
points_add_up() {
    local whole
    whole=$(jq -s 'map(select(.kind != "code" and .outermost and .pass == 0).counts) | transpose | map(add) |
        .[0:15] | add' "data/carm/test/runs/$(record .metadata.run_id).jsonl")
    ((whole > 0))
    equal "$(record '[.points[] | .total_flops + .total_bytes] | add')" "$whole"
}

# bats test_tags=unsanitized
@test "a program without regions is one point, and its summary names its functions" {
    by global -- known_kernels
    equal "$(record '[.points[] | .label, .total_flops]')" \
        "[\"global\",$((200000000 + 4 * 200000000 + 120 * 4000000 + 30 * 20000000))]"
    is_clean_run
    says "Function"
    says "  packed_multiplies  "
    says "100% f32, 100% 128-bit, 0% FMA, 0% loads"
}

@test "each function has its own exact counts, and they add up" {
    by function -- known_kernels
    counts_are scalar_adds '{flops_f64_scalar: 2e8, bytes_loaded: (8 * 2e8 + 8)}'
    counts_are packed_multiplies '{flops_f32_128: (4 * 2e8), bytes_stored: (16 * 2e8), bytes_loaded: 8}'
    counts_are nested_loops '{flops_f64_scalar: (120 * 4e6), bytes_loaded: 8}'
    counts_are caller '{flops_f64_scalar: (10 * 2e7), bytes_stored: (16 * 2e7), bytes_loaded: 8}'
    counts_are callee '{flops_f64_scalar: (20 * 2e7), bytes_loaded: (16 * 2e7)}'
    holds 'point("scalar_adds") | .mix.scalar == 1 and .mix.loads == 1 and (has("calls") | not)'
    holds '.points[-1].label == "(other)"'
    points_add_up
}

# bats test_tags=unsanitized
@test "each loop has its own, wherever its blocks lie" {
    local source=$BATS_TEST_DIRNAME/programs/whole_kernels.S
    by loop -- known_kernels
    counts_are "nested_loops loop at whole_kernels.S:$(grep -n 'jnz 3b' "$source" | cut -d: -f1)" \
        '{flops_f64_scalar: (100 * 4e6)}'
    holds '[.points[] | select(.code.function == "nested_loops").total_flops] | sort == [8e7, 4e8]'
    holds '[.points[] | select(.code.function == "scalar_adds").total_bytes] == [8 * 2e8]'
    counts_are callee '{flops_f64_scalar: (20 * 2e7), bytes_loaded: (16 * 2e7)}'
    points_add_up
}

@test "a program with regions has functions too" {
    needs_engine
    profile --aggregation function -- "$EXAMPLES/stencil" 300 3000
    holds '.points[0].code.source | test("stencil.c:")'
    points_add_up
}

# The program takes the true shares from its CPU clock, which would also hold the windows.
shares_are_true() {
    jq -e --argjson true "$output" '[.points[] | select(.code)] | (map(.runtime_s) | add) as $kernels |
        (map(.samples) | add) >= 380 and length == 3 and
        all(100 * .runtime_s / $kernels - $true[.label] | fabs <= 5)' <(tail -n 1 "$RECORDS")
}

# bats test_tags=unsanitized
@test "sampled shares of the time are true, with perf's clock" {
    CARM_WINDOWS=0 by function -- shares 500
    (($(record '.points[0] | .samples / .runtime_s | round') > 900)) || skip "perf_event_open is refused"
    shares_are_true
}

# bats test_tags=unsanitized
@test "and with a timer" {
    without_perf
    CARM_WINDOWS=0 by function -- shares "$((1800 * 250 / $(kernel_ticks_per_second)))"
    shares_are_true
}

kernel_ticks_per_second() {
    perl -MTime::HiRes=clock_getres -e 'printf "%.0f", 1 / clock_getres(6)'
}

@test "the timer's signal cannot be seen, blocked or reset, and interrupts no sleep" {
    without_perf
    by function --merge-runs -- hostile_to_signals
    holds 'point("packed_multiplies") | .samples >= 10 and .total_flops == 4 * 50 * 5e6'
}

# bats test_tags=unsanitized
@test "--merge-runs samples the native run" {
    by loop --merge-runs -- known_kernels
    holds '.metadata.notes == "merged from 2 runs"'
    holds '[.points[] | select(.code.function == "nested_loops").total_flops] | sort == [8e7, 4e8]'
    holds '[.points[].quality[]] | index("time-inflated") == null'
    equal "$(record 'point("callee").samples')" "$(jq -s 'map(select(.pass == 1 and
        .code.function == "callee").calls) | add' data/carm/test/runs/*[0-9a-f].jsonl)"
    points_add_up
}

@test "a function with too few samples gets no point" {
    by function -- adds 1000
    equal "$(record '[.points[] | .label, .total_flops]')" '["(other)",1000]'
}

# bats test_tags=unsanitized
@test "the clock alone gives functions their times" {
    by function --backend clock -- adds 200000000
    holds '.points[0] | .label == "scalar_adds" and .runtime_s > 0 and (has("total_flops") | not)'
}

@test "perf refuses functions" {
    profile --backend perf --aggregation loop -- true
    equal "$status" 2
    says "choose dbi"
}

# bats test_tags=unsanitized
@test "10,000 short threads are all counted" {
    by global -- short_threads 10000
    equal "$(record '.points[0] | [.total_flops, .num_threads]')" '[10000000,10001]'
    is_clean_run
}

@test "so are C11 threads, and those that libc starts itself" {
    by global -- kinds_of_thread
    flops_are global 111
}

# bats test_tags=unsanitized
@test "so is a pool that a library starts before the runtime has" {
    needs_engine
    (($(nproc) > 1)) || skip "it needs two CPUs"
    OPENBLAS_NUM_THREADS=2 profile --aggregation function --ignore-regions -- "$PROGRAMS/threaded_blas" dgemm
    holds '.points[0] | (.label | test("dgemm")) and .num_threads == 2'
    is_clean_run
}

@test "so are children, through fork, exec and a shell" {
    by rank -- children
    equal "$(record '[.points[].total_flops]')" '[1,10,100,1000]'
    is_clean_run
}

@test "shells and make add no points" {
    needs_engine
    printf 'all:\n\t@"%s" adds 7; true\n' "$PROGRAMS/whole" >Makefile
    profile --aggregation rank -- bash -c 'make -s; true'
    equal "$(record '[.points[].total_flops]')" '[7]'
}

# bats test_tags=unsanitized
@test "64 threads run in 8 GB of address space" {
    ulimit -v $((8 << 20))
    by global -- many_threads 64
    flops_are global 64000
    is_clean_run
}

@test "a thread that libc did not start makes the run incomplete" {
    by global -- thread_behind_libc
    warns_once "no measured thread explains"
    is_incomplete global
}

@test "a thread may end by a raw system call" {
    by global -- raw_thread_exit
    flops_are global 1000
}

@test "counting goes on soon after code that cannot be read, and the point says that it is partial" {
    by global -- after_unreadable_code
    holds '.points[0] | .total_flops > 9e8 and .total_flops < 1e9 and (.quality | index("partial") != null)'
    warns_once "code that can be run but not read"
}

@test "signals, unwinding and changed code leave a whole program as it is" {
    needs_engine
    for metrics in "" "--metrics cache-residency"; do
        # shellcheck disable=SC2086
        profile --aggregation function --ignore-regions $metrics -- "$PROGRAMS/signals" storm 1
        equal "$status" 0
        holds "[.points[].total_flops] | add == $output + 2e6" # it does its rounds twice
        for scenario in "signals "{change_context,jump_out,fault_in_string,switch_contexts} \
            "code_changes "{"reload_library 1 ./plugin1.so ./plugin2.so",far_data,patch_in_region}; do
            # shellcheck disable=SC2086
            (cd "$PROGRAMS" && "$CARM" profile --output-dir "$OLDPWD" --verbose 1 --aggregation loop $metrics \
                --ignore-regions -- ./$scenario)
        done
    done
}

line_of() {
    echo "whole.c:$(grep -n "$1" "$BATS_TEST_DIRNAME/programs/whole.c" | cut -d: -f1)"
}

has_lines() {
    equal "$(record '.points[0].code | [.function, .inlined, (.source, .loop | sub(".*/"; ""))] | join(" ")')" \
        "with_inlined_loop inlined_sum $(line_of "the outer function") $(line_of "the inlined loop")"
}

@test "a loop has its line, and the function that it was inlined from" {
    by loop -- source_lines 200000000
    has_lines
    says "inlined from inlined_sum"
}

@test "names and lines come from a separate debug file" {
    needs_engine
    objcopy --only-keep-debug "$PROGRAMS/whole" whole.debug
    objcopy --strip-all --add-gnu-debuglink=whole.debug "$PROGRAMS/whole" whole
    profile --aggregation loop -- ./whole source_lines 200000000
    has_lines
}

address_of() {
    printf '%x' "0x$(nm "$PROGRAMS/whole" | awk -v name="$1" '$3 == name { print $1 }')"
}

# bats test_tags=unsanitized
@test "stripped code is named by its module and offset" {
    needs_engine
    strip -o 'a <b>' "$PROGRAMS/whole"
    profile --aggregation function -- './a <b>' known_kernels
    flops_are "a <b>+0x$(address_of scalar_adds)" 200000000
    flops_are "a <b>+0x$(address_of nested_loops)" 480000000
    is_clean_run
}

@test "a program that is rebuilt meanwhile does not get the new one's names" {
    needs_engine
    cp "$PROGRAMS/whole" app
    profile --aggregation function -- sh -c './app adds 200000000; cp "$0" app' "$PROGRAMS/signals"
    flops_are "app+0x$(address_of scalar_adds)" 200000000
    warns_once "has changed since it ran"
}

@test "C++ and Fortran names are demangled, and twins are told apart" {
    needs_engine
    profile --aggregation function -- "$PROGRAMS/names" 300000000
    equal "$(record '[.points[].label | sub(":[0-9]+"; "")] - ["(off the CPU)"] | sort | join("; ")')" "(other); heat::step; \
physics::Solver<float>::relax(long); twin [libnames.so names.cpp]; twin [names names.cpp]"
}

@test "the table cuts a long name between its characters" {
    needs_engine
    name=x$(printf 'λ%.0s' {1..60})
    objcopy --redefine-sym "scalar_adds=$name" "$PROGRAMS/whole" app
    profile --aggregation function -- ./app adds 200000000
    flops_are "$name" 200000000
    says "  x$(printf 'λ%.0s' {1..22})...$(printf 'λ%.0s' {1..22}) "
}

@test "without windows, the verdict says when FLOPs are narrower than the roof" {
    mkdir -p data/carm/test
    for roof in x86:5.7 x86_avx2:46; do
        jq -nc --arg isa "${roof%:*}" --argjson peak "${roof#*:}" '{$isa, data_type: "f64", num_threads: 1} +
            ({type: "arithmetic", operation: "fma", performance_gops: $peak},
             {type: "memory", cache_level: "L1", load_store_ratio: "2:1", bandwidth_gbps: 200})'
    done >data/carm/test/benchmarks.jsonl
    CARM_WINDOWS=0 by global -- adds 200000000
    says "scalar_adds: scalar code. 100% of FLOPs are scalar; the scalar roof is 5.7 GFLOP/s and the AVX2 roof 46"
}
