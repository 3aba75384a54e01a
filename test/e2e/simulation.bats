#!/usr/bin/env bats
# The cache metrics under dbi, against what the sizes of this machine's caches imply.
# shellcheck disable=SC2016,SC2154
# bats file_tags=timed
load helpers

cache_bytes() {
    local size=/sys/devices/system/cpu/cpu0/cache/index$1/size
    [[ -r $size ]] || return 1
    numfmt --from=iec <"$size"
}

simulate() {
    needs_engine
    cache_bytes 3 >/dev/null || skip "the kernel reports no three levels of cache"
    profile --aggregation function --metrics cache-residency cache-line-utilization "$@"
    equal "$status" 0
}

# is_near LABEL FILTER VALUE: within a tenth of it.
is_near() {
    holds "point(\"$1\").optional_fractions$2 / ($3) - 1 | fabs < 0.1"
}

triad_is_served_by() {
    simulate -- "$PROGRAMS/whole" streaming_triad "$2"
    holds "point(\"triad\").optional_fractions[\"cache-residency\"].$1 >= 0.8"
}

@test "a triad is served by the level that it is sized for" {
    simulate -- "$PROGRAMS/whole" adds 1
    triad_is_served_by l1 $(($(cache_bytes 0) / 2))
    triad_is_served_by l2 $(($(cache_bytes 2) / 2))
    triad_is_served_by l3 $(((3 * $(cache_bytes 2) + $(cache_bytes 3)) / 4))
    triad_is_served_by dram $((3 * $(cache_bytes 3)))
}

@test "its times are flagged, unless a native run gives them" {
    triad_is_served_by l1 3072
    holds 'point("triad").quality == ["time-inflated", "simulated"]'
    warns_once "--merge-runs"
    simulate --merge-runs -- "$PROGRAMS/whole" streaming_triad 3072
    holds 'point("triad").quality == ["simulated"]'
    is_clean_run
}

@test "any stride uses one element of each line" {
    for stride in 8 24 128 512; do
        simulate -- "$PROGRAMS/whole" stride "$stride"
        # Each element is also stored to a variable.
        is_near strided '["cache-line-utilization"].value' '(8 + 8) / 64'
    done
}

@test "string instructions and gathers are simulated" {
    needs_cpu_flag avx2
    simulate -- "$PROGRAMS/whole" strings_and_gathers
    is_near copy_by_string '["cache-line-utilization"].value' 1
    is_near gather '["cache-line-utilization"].value' '(16 + 4 * 8) / (4 * 64)'
}

@test "regions are simulated too" {
    simulate --aggregation region_merged -- "$EXAMPLES/cache_line_utilization" 8 10 25
    is_near read_lines '["cache-line-utilization"].value' 0.25
}

@test "processes share an L3" {
    simulate -- "$PROGRAMS/whole" adds 1
    (($(nproc) > 1)) || skip "it needs two CPUs"
    [[ $(sort -u /sys/devices/system/cpu/cpu*/cache/index3/shared_cpu_list | wc -l) == 1 ]] ||
        skip "it needs all CPUs to share one L3"
    local size=$((3 * $(cache_bytes 3) / 4))
    triad_is_served_by l3 "$size"
    simulate -- sh -c '"$0" streaming_triad "$1" & "$0" streaming_triad "$1"; wait' "$PROGRAMS/whole" "$size"
    holds 'point("triad").optional_fractions["cache-residency"].dram > 0.3'
}
