#!/usr/bin/env bats
# How regions add up, and the mistakes that users make with them.
# shellcheck disable=SC2016,SC2154
# bats file_tags=timed
load helpers

@test "a region includes those inside it, and the global point counts nothing twice" {
    scenario regions nested
    flops_are outer 3100
    flops_are inner 23000
    equal "$(record '[.points[].calls]')" '[4,1]'
    is_clean_run
    profile --aggregation global -- "$PROGRAMS/regions" nested
    flops_are global 23100
}

@test "a name nested in itself counts once" {
    scenario regions recursion 256
    flops_are self 2560
    is_clean_run
}

@test "carm.h and PAPI's calls mix, and read and stop succeed" {
    scenario regions both_apis
    flops_are header 5
    flops_are papi 11
    is_clean_run
}

@test "names are compared by content" {
    scenario regions reused_buffer
    flops_are a 97
    flops_are c 1099
    flops_are cd 1
}

@test "carm.h does nothing outside carm, and works in any kind of executable" {
    for program in header_only header_only_fixed; do
        equal "$("$PROGRAMS/$program")" 1001
        scenario "$program"
        flops_are a 1000
    done
}

@test "a region in a plugin that is loaded later counts" {
    scenario plugin_host "$PROGRAMS/late_regions.so" plugin_value
    holds 'point("late").calls == 1'
}

@test "an end without a begin gets one warning" {
    scenario regions end_without_begin
    warns_once "region 'stray' was ended without a begin"
    flops_are good 1000
    holds '.metadata.complete and (.points | length == 1)'
}

@test "ends out of order get one warning" {
    scenario regions out_of_order
    warns_once "region 'first' was ended while 'second' was still open"
    flops_are first 50
    is_incomplete second
    flops_are good 1000
    is_whole good
}

@test "a region left open at exit gets one warning, and is measured up to there" {
    scenario regions left_open
    warns_once "region 'forgotten' was left open"
    flops_are forgotten 500
    is_incomplete forgotten
    is_whole good
}

@test "a region left open by a thread gets one warning" {
    scenario regions thread_leaves_region_open
    warns_once "region 'abandoned' was left open"
    flops_are abandoned 300
    flops_are good 1000
}

@test "a NULL name gets one warning" {
    scenario regions null_name
    warns_once "inside 'good' had NULL for a name"
    flops_are good 1000
}

@test "a mistake that many processes make gets one warning" {
    profile -- sh -c '"$0" end_without_begin; "$0" end_without_begin' "$PROGRAMS/regions"
    warns_once "'stray'"
}

@test "a thousand different mistakes do not flood the console" {
    scenario regions many_stray_ends
    holds '.metadata.warnings | length == 11'
    says "more mistakes"
}

@test "any bytes in a name leave the files valid and the terminal alone" {
    profile --app-name $'\xfd' -- "$PROGRAMS/regions" odd_names $'\xff'
    iconv -f utf-8 -t utf-8 "$RECORDS" data/carm/test/runs/* >/dev/null
    jq -e . data/carm/test/runs/* >/dev/null
    equal "$(record '[.points[].label[5:]]')" \
        '["","%s%n","bad\\xfe","bad\\xff\\xc0\\xaf","grün","line\nbreak\u001b[31m","say \"hi\" \\"]'
    [[ $stderr != *$'\033'* ]]
    says 'line\x0abreak\x1b[31m: AI='
}

@test "a name may have 1,024 bytes, and no more" {
    scenario regions long_name 1024
    is_clean_run
    holds '.points[1].label | length == 1024'
    scenario regions long_name 1025
    warns_once "over the limit of 1024 bytes"
    flops_are good 1000
    is_incomplete good
}

@test "nesting past 256 levels gets one warning, and later regions are right" {
    scenario regions recursion 1000
    warns_once "region 'self' and others nested past the limit of 256 levels"
    flops_are self 10000
    is_incomplete self
    flops_are after 7
    is_whole after
}

# bats test_tags=unsanitized
@test "a thread may have 65,536 regions, and no more" {
    profile --aggregation global -- "$PROGRAMS/regions" many_regions 65536
    is_clean_run
    flops_are global 1065536
    profile --aggregation global -- "$PROGRAMS/regions" many_regions 65600
    warns_once "region 'r65536' and later new ones were not measured"
    flops_are global 1065536
    is_incomplete global
}

@test "a ledger that cannot grow says so" {
    profile --aggregation global -- sh -c 'ulimit -f 256; "$0" many_regions 5000' "$PROGRAMS/regions"
    equal "$status" 0
    says "there is no memory for their totals"
    says "later functions and loops are in the totals but in no point of their own"
    is_incomplete global
}

@test "threads take their OpenMP numbers" {
    profile --aggregation thread -- "$PROGRAMS/openmp" per_thread
    flops_are rank0_thread0 1000
    flops_are rank0_thread1 2000
    flops_are rank0_thread2 3000
    is_clean_run
}

@test "other threads are numbered in the order of their creation" {
    profile --aggregation thread -- "$PROGRAMS/regions" creation_order
    flops_are rank0_thread0 1
    flops_are rank0_thread1 10
    flops_are rank0_thread2 100
}

# bats test_tags=unsanitized
@test "3,000 short threads are all counted, in bounded memory" {
    scenario regions short_threads 3000
    flops_are a 30000
    holds 'point("a").num_threads == 3000'
}

# bats test_tags=unsanitized
@test "processes in turn add their times, and side by side they do not" {
    profile -- sh -c '"$0" sleep_for 400; "$0" sleep_for 400' "$PROGRAMS/regions"
    flops_are a 2000
    times=$(jq -sc 'map(select(.type == "row") | .time_ns / 1e9)' data/carm/test/runs/*)
    holds "(point(\"a\").runtime_s - ($times | add) | fabs) < 1e-9"
    rm data/carm/test/runs/*
    profile -- sh -c '"$0" sleep_for 1000 & "$0" sleep_for 1000; wait' "$PROGRAMS/regions"
    times=$(jq -sc 'map(select(.type == "row") | .time_ns / 1e9)' data/carm/test/runs/*)
    holds "(point(\"a\").runtime_s - ($times | max) | fabs) < 1e-9"
}

@test "without MPI, ranks follow the launcher's variable, then the order of starting" {
    profile --aggregation rank -- sh -c '"$0" simple 1; SLURM_PROCID=4 "$0" simple 2; "$0" simple 3' \
        "$PROGRAMS/regions"
    flops_are rank4 2
    flops_are rank5 1
    flops_are rank6 3
}

# bats test_tags=unsanitized
@test "serial regions and wrappers around per-thread regions get no warning of other threads' work" {
    for backend in auto clock; do
        OMP_WAIT_POLICY=active profile --backend "$backend" -- "$PROGRAMS/openmp" \
            serial_between_parallel
        is_clean_run
        profile --backend "$backend" -- "$PROGRAMS/openmp" wrapper_around_regions
        is_clean_run
    done
}

# bats test_tags=unsanitized
@test "nor does a region beside the runtime's own threads" {
    scenario regions alone_while_reporting
    is_clean_run
}

# bats test_tags=unsanitized
@test "nor does a region beside OpenBLAS's idle pool" {
    for backend in auto clock; do
        profile --backend "$backend" -- "$EXAMPLES/dgemm"
        is_clean_run
    done
}

@test "a lone thread is never taken for several" {
    profile --backend clock -- "$EXAMPLES/stencil" 200 20000
    is_clean_run
}

@test "a program that reaches none of its regions is measured as a whole" {
    profile --aggregation global -- "$PROGRAMS/regions" skips_start 0
    flops_are global 1000
    is_clean_run
    [[ $stderr != *Outside* ]]
}

@test "a region opens into its loops, without what ran outside it" {
    needs_engine
    profile --aggregation loop -- "$PROGRAMS/regions" skips_start 1
    holds '([.points[].total_flops] | add) == 9e7 and .points[0].total_flops == 9e7'
    says "  Loop  "
    report=("$CARM" report --format json)
    "${report[@]}" --region solve | jq -e '.aggregation == "loop" and ([.points[].flops] | max) == 8e7'
    "${report[@]}" --region inner --aggregation global | jq -e '[.points[].flops] == [2e7]'
    "${report[@]}" --region solve --aggregation region_merged | jq -e '[.points[].name] | sort == ["inner", "solve"]'
    run --separate-stderr -1 "${report[@]}" --region solv
    says "has no region 'solv'"
    profile --aggregation global --ignore-regions -- "$PROGRAMS/regions" skips_start 1
    flops_are global 90001000
}

# A sleep lasts at least as long as it is asked to, and nothing lasts longer than the command.
@test "the report says how much of the run lay outside all regions" {
    start=$EPOCHREALTIME
    profile --backend clock -- "$PROGRAMS/regions" sleeps_around 100
    elapsed=$(jq -n "$EPOCHREALTIME - $start")
    says "Outside all regions: "
    "$CARM" report | grep -E '^Outside all regions: [0-9.]+ m?s, [0-9]+% of the run$'
    "$CARM" report --format json |
        jq -e ".seconds >= 0.099 and .outside_regions_seconds >= 0.199 and .seconds + .outside_regions_seconds < $elapsed"
}
