#!/usr/bin/env bats
# What carm report says of kernels that are built to have one limit, under this machine's own roofs.
# shellcheck disable=SC2016,SC2154
# bats file_tags=timed
load stored

setup_file() {
    has_engine || return 0
    timeout 100 "$CARM" benchmark --verbose 0 --name test --output-dir "$BATS_FILE_TMPDIR" \
        --output-fmt jsonl --data-type f64 --test-time 0.02 --isa x86 \
        "x86_$(grep -qw avx512f /proc/cpuinfo && echo avx512 || echo avx2)" ||
        ! grep -qw avx2 /proc/cpuinfo
}

# The bytes of this machine's data cache at that level, or of its last one.
cache_bytes() {
    lscpu --bytes --caches=LEVEL,TYPE,ONE-SIZE |
        awk -v level="$1" '$1 + 0 && $1 <= level && $2 != "Instruction" { size = $3 } END { print size }'
}

# As profile, but again if other processes kept the point from the CPU, which is then rightly its limit.
profile_undisturbed() {
    for _ in {1..8}; do
        rm -rf data/carm/test/runs "$RECORDS"
        profile "$@"
        equal "$status" 0
        [[ $(record '.points[0] | (.time_parts_s.off_cpu // 0) < .runtime_s / 4') == false ]] || return 0
    done
    skip "other processes keep taking a quarter of the CPU or more"
}

# cause_is CAUSE KERNEL BYTES. A busy machine can make any kernel slow, which is then unexplained.
cause_is() {
    needs_engine
    needs_cpu_flag avx2
    mkdir -p data/carm
    cp -r "$BATS_FILE_TMPDIR/test" data/carm
    profile_undisturbed --metrics cache-residency cache-line-utilization --merge-runs -- \
        "$PROGRAMS/limited" "$2" "$3"
    carm 0 report --format json
    json_is '[.points[0].findings[].cause] - ["unexplained"] | .[0]' "\"$1\""
}

@test "a stream through four times the last cache is limited by DRAM" {
    cause_is dram stream $((4 * $(cache_bytes 9)))
    json_is '.points[0].residency.dram > 0.9' true
}

@test "a stream through a quarter of L2 is limited by L2" {
    local bytes=$(($(cache_bytes 2) / 4))
    ((bytes >= 2 * $(cache_bytes 1))) || skip "L2 is too near the size of L1"
    cause_is l2 stream $bytes
}

@test "scalar FMAs are limited by scalar code" {
    cause_is scalar scalar 64
}

@test "vector FMAs in registers are limited by compute" {
    cause_is compute compute 64
}

@test "a load and a store of one double in each line are limited by strided access" {
    cause_is strided strided $((4 * $(cache_bytes 2)))
    json_is '.points[0].line_utilization * 64 | round' 16
}

@test "threads that do 7 and 1 parts are limited by imbalance, though they wait for each other" {
    cause_is imbalance imbalanced 64
    json_is '.points[0].flop_imbalance * 1000 | round' 750
    carm 0 report --aggregation global --format json
    json_is '.points[0].findings[0].cause' '"imbalance"'
}

@test "the imbalance is also found in a program that is counted whole, whose idle thread sleeps" {
    needs_engine
    OMP_WAIT_POLICY=passive profile --aggregation function --ignore-regions -- "$PROGRAMS/limited" imbalanced 64
    for mode in function global; do
        carm 0 report --format json --aggregation $mode
        json_is '.points[] | select(.flops > 1e9) | [.findings[0].cause, (.flop_imbalance * 100 | round)]' \
            '["imbalance",75]'
    done
}

@test "threads that share the work evenly have no imbalance" {
    needs_engine
    OMP_NUM_THREADS=2 profile -- "$EXAMPLES/triad" 100000 200
    carm 0 report --format json
    json_is '[.points[0].findings[].cause] | index("imbalance")' null
    json_is '.points[0].flop_imbalance // 0' 0
}

@test "a command that perf counts as one row is not called serial" {
    fake_cpu icx 8
    counted perf -- f64x4:1000
    sed -i 's/"busy_cores":[0-9]*/"busy_cores":4/' data/carm/test/runs/*.jsonl
    carm 0 report --format json
    json_is '.points[0] | [.busy_threads, .findings]' '[4,[]]'
}
