#!/usr/bin/env bats
# --start-after and --duration.
# shellcheck disable=SC2016,SC2154
# bats file_tags=timed
load helpers

# sliced HAS_REGIONS [OPTION...]
sliced() {
    OMP_WAIT_POLICY=passive profile --start-after 0.4 --duration 1 "${@:2}" -- "$PROGRAMS/slices" phases "$1"
    ((status != 77)) || skip "the machine is too busy for a phase to end in its time"
    equal "$status" 0
    warns_once "this is a slice of the run"
}

# The program sleeps through the slice's end, and the runtime's own time is left out.
takes_the_slice() {
    holds "point(\"$1\").runtime_s | . > 0.1 and . < 1.02"
}

@test "a slice of a whole program has the work that fell into it" {
    sliced 0 --aggregation global
    flops_are global 2000
    takes_the_slice global
}

@test "a region has its part of the slice, and the calls that began there" {
    sliced 1
    equal "$(record '[.points[] | [.label, .calls // 0]]')" '[["all",0],["during",2]]'
    ! has_engine || all_flops_are all 2000 during 2000
    takes_the_slice all
    sliced 1 --backend clock
    equal "$(record '[.points[] | [.label, .calls // 0]]')" '[["all",0],["during",2]]'
    takes_the_slice all
}

@test "hardware counters give nothing before a slice, and all that falls into one" {
    fake_cpu skx 8
    options=(--backend papi --isa x86 --data-type f64)
    profile "${options[@]}" --start-after 1000 -- "$PROGRAMS/counted" nested 0 f64x1:1000
    nothing_is_stored
    profile "${options[@]}" --duration 1000 -- "$PROGRAMS/counted" nested 0 f64x1:1000
    equal "$(record '[.points[] | [.label, .calls, .total_flops]]')" '[["inner",1,2000],["outer",1,4000]]'
}

@test "a slice that cannot work, or that the command never reaches, is explained" {
    profile --start-after 1000 -- "$PROGRAMS/regions" simple 1
    equal "$status" 0
    says "before its slice began"
    nothing_is_stored
    for options in "--duration 0" "--start-after -1" "--duration 1m" "--duration 1 --merge-runs" \
        "--start-after 1 --backend perf"; do
        # shellcheck disable=SC2086
        profile $options -- true
        equal "$status" 2
        says "${options%% *}"
    done
}
