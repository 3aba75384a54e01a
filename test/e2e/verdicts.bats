#!/usr/bin/env bats
# What carm profile says of a point's limit, given stored roofs.
# shellcheck disable=SC2016,SC2154
load helpers

# store_roof TYPE THREADS GFLOPS L1 L2 L3 DRAM, the bandwidths in GB/s.
store_roof() {
    mkdir -p "${RECORDS%/*}"
    jq -nc --arg data_type "$1" --argjson num_threads "$2" --argjson rates "[$3, $4, $5, $6, $7]" '
        {machine: "test", isa: "x86_avx2", $data_type, $num_threads} + (
            {type: "arithmetic", operation: "fma", performance_gops: $rates[0]},
            (range(4) | {type: "memory", load_store_ratio: "2:1", bandwidth_gbps: $rates[. + 1],
                         cache_level: ["L1", "L2", "L3", "DRAM"][.]}))' >>"${RECORDS%/*}/benchmarks.jsonl"
}

# headroom_is REGION RATE FIELD: the table has, to its digits, the gain if that field of the point
# reached RATE while the time that is not its own work stayed.
headroom_is() {
    stays=$(record "point(\"$1\") | ([.time_parts_s | .off_cpu, .kernel, .waiting] | add // 0) / .runtime_s")
    jq -en "$stays < 0.4" >/dev/null || skip "the machine is so busy that it is the limit"
    shown=$(awk -v name="$1" '$1 == name { print $10 }' <<<"$stderr")
    holds "(1 / ($stays + point(\"$1\").$3 / $2) / ${shown%x*} - 1 | fabs) < 0.01"
}

@test "with no roof stored, it says how to get one" {
    needs_engine
    scenario regions simple
    says "no f64 roof is stored for this machine; run 'carm benchmark' with the same --name"
    [[ $stderr != *Headroom* ]]
}

@test "a region's limit is the lowest roof above it" {
    needs_engine
    store_roof f64 1 90000 80000 40000 20000 0.001
    OMP_NUM_THREADS=1 profile -- "$EXAMPLES/triad" 10000 100
    says "at most L3"
    says "Roof: x86_avx2 f64 on 1 thread"
    headroom_is triad 20000e9 bandwidth
    [[ $stderr != *"carm benchmark"* && $stderr != *scaled* ]]
}

@test "the roof is scaled to the threads that ran at the same time, and says so" {
    needs_engine
    store_roof f64 1 5000 80000 40000 20000 10000
    OMP_PROC_BIND=spread scenario openmp side_by_side
    headroom_is a 10000e9 flops_per_second
    says "The roof is scaled"
    profile -- sh -c '"$0" simple 1000000; "$0" simple 1000000' "$PROGRAMS/regions"
    headroom_is a 5000e9 flops_per_second
    [[ $stderr != *scaled* ]]
}

@test "the roof has the point's precision" {
    needs_engine
    store_roof f64 1 5000 80000 40000 20000 10000
    profile -- "$EXAMPLES/cache_line_utilization" 1 1 25
    says "no f32 roof is stored"
}

@test "with cache residency, the limit is the level that takes longest" {
    fake_cpu icx 8
    store_roof f64 1 90000 80000 4000 20000 10000
    counted perf --merge-runs --metrics cache-residency -- f64x4:1000 l1:600 l2:300 l3:120
    says "limit: L2; headroom"
}

@test "a damaged line of the roofs is skipped with a warning" {
    needs_engine
    store_roof f64 1 5000 80000 40000 20000 10000
    echo '{"torn' >>"${RECORDS%/*}/benchmarks.jsonl"
    scenario regions simple
    says "skipped 1 unusable line"
    says "Headroom"
}

@test "the summary has the limits and the first findings of the report" {
    needs_engine
    store_roof f64 1 90000 80000 40000 20000 0.001
    OMP_NUM_THREADS=1 profile -- "$EXAMPLES/triad" 10000 100
    "$CARM" report --format json >report.json
    mapfile -t expected < <(jq -r '.points[0] | .verdict.limit,
        (.name as $name | .findings[] | "\($name): \(.title). \(.evidence)")' report.json)
    ((${#expected[@]} >= 2))
    for text in "${expected[@]}"; do
        says "$text"
    done
}
