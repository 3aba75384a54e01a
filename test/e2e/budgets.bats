#!/usr/bin/env bats
# Without options, on every CPU that has a recipe and with any number of counters, a vector triad's
# intensity is right, or is a range that holds it: 2 FLOPs for 3 lanes' bytes, which is 1/12 in f64.
# shellcheck disable=SC2016,SC2154
load helpers

vector_bits() {
    case $1 in
    skx | icl | spr | gnr | *zen[456] | arm_a64fx) echo 512 ;;
    # Haswell has no event for narrower arithmetic, which another test covers.
    hsw) echo 256 && return ;;
    arm_*) echo 128 && return ;;
    esac
    echo 128 256
}

# With fewer, the CPU cannot count FLOPs and accesses at one time.
least_counters() {
    case $1 in
    snb | ivb | arm_*) echo 4 ;;
    hsw | bdw | *zen*) echo 3 ;;
    *) echo 2 ;;
    esac
}

JUDGE='.points[] | ((.label[1:3] | tonumber) * 3 / 16) as $inverse |
    if has("arithmetic_intensity") then
        if (.arithmetic_intensity * $inverse - 1 | fabs) <= 0.1 then "plain" else "wrong" end
    elif has("arithmetic_intensity_range") then
        .arithmetic_intensity_range |
        if .[0] * $inverse <= 1 + 1e-9 and .[1] * $inverse >= 1 - 1e-9 then "range" else "wrong" end
    else "missing" end'

# triads_are_judged BACKEND CPU COUNTERS PATTERN: each is plain, a range or missing, as that allows.
triads_are_judged() {
    local words=() bits
    for bits in $(vector_bits "$2"); do
        words+=("f64x$((bits / 64)):200000" "f32x$((bits / 32)):200000")
    done
    fake_cpu "$2" "$3"
    grep -qx "$2" known_to_libpfm || export LIBPFM_FORCE_PMU=no_such_pmu CARM_PMU=$2
    rm -f "$RECORDS"
    FAKE_PMU_LIVE=$([[ $1 == auto ]] && echo 1) profile --backend "$1" -- "$PROGRAMS/counted" triads 0 "${words[@]}"
    equal "$2 with $3: $status" "$2 with $3: 0"
    local verdicts
    verdicts=$(jq -r "$JUDGE" "$RECORDS" | xargs)
    echo "$1, $2 with $3 counters: $verdicts"
    [[ "$verdicts " =~ ^(($4)\ ){${#words[@]}}$ ]]
}

# for_each_budget COMMAND: runs it with each CPU and each number of counters.
for_each_budget() {
    local cpu counters checked=0
    [[ $(uname -m) == x86_64 ]] || skip "the stand-in plays every CPU only on x86-64"
    "$PROGRAMS/recipe_names" --list >known_to_libpfm
    for cpu in $("$PROGRAMS/recipe_names" --recipes); do
        for counters in 1 2 3 4 5 6 7 8; do
            "$1" "$cpu" "$counters"
        done
        ((++checked))
    done
    ((checked >= 21))
}

under_auto() {
    triads_are_judged auto "$1" "$2" plain
}

under_papi() {
    if (($2 >= $(least_counters "$1"))); then
        triads_are_judged papi "$1" "$2" 'plain|range'
    else
        triads_are_judged papi "$1" "$2" 'missing|range'
    fi
}

@test "auto gives a plain intensity within 10%" {
    needs_engine
    for_each_budget under_auto
}

@test "papi gives that or a range that holds it, or none where the counters are too few for any" {
    for_each_budget under_papi
}
