#!/usr/bin/env bats
# What carm profile says of a point's limit, given stored roofs.
# shellcheck disable=SC2016,SC2030,SC2031,SC2154
# bats file_tags=timed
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
    says "this machine has no f64 roof"
    [[ $stderr != *Headroom* && $stderr != *"Run it now"* ]]
    [[ ${stderr_lines[-1]} == "carm:   carm benchmark --name test" ]]
}

@test "the command for missing roofs is quoted for a shell" {
    needs_engine
    run -0 --separate-stderr "$CARM" profile --output-dir "my results" -- "$EXAMPLES/triad" 10000 100
    [[ ${stderr_lines[-1]} == "carm:   carm benchmark --output-dir 'my results'" ]]
    run -0 --separate-stderr "$CARM" report --results-dir "my results"
    [[ ${stderr_lines[-1]} == "carm:   carm benchmark --output-dir 'my results'" ]]
}

@test "at a terminal it offers the benchmark, and takes no for an answer once and for all" {
    needs_engine
    needs_program script
    export XDG_STATE_HOME=$PWD/state
    run -7 script -qec "'$CARM' profile -- sh -c '$EXAMPLES/triad 10000 100; exit 7'" /dev/null <<<n
    [[ $output == *"Run it now?"*"will not ask again"* ]]
    run -0 script -qec "'$CARM' report" /dev/null <<<y
    [[ $output == *"carm benchmark"* && $output != *"Run it now?"* ]]
}

# Types the answer at a terminal, and Ctrl-C once the screen shows the text.
interrupt_offer() {
    local answer=$1 text=$2
    export XDG_STATE_HOME=$PWD/state
    run -130 script -qfec "exec '$CARM' profile -- '$EXAMPLES/triad' 10000 100" screen < <(
        printf '%s' "$answer"
        wait_until grep -qs "$text" screen
        printf '\003'
    )
}

@test "yes starts the benchmark, and Ctrl-C stops it" {
    needs_engine
    needs_program script
    interrupt_offer $'y\n' "measurements of"
    [[ $output == *"Run it now?"*"measurements of"* ]]
    [[ $output != *"checking, 1 thread"* && $output != *"now says"* ]]
}

@test "Ctrl-C at the offer is no answer" {
    needs_engine
    needs_program script
    interrupt_offer "" "Run it now?"
    [[ $output == *"Run it now?"* && $output != *"will not ask again"* ]]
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
    says "has no f32 roof"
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
    says "each line must be one whole record in JSON"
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

@test "threads that share one CPU get one CPU's roof, and a finding" {
    needs_engine
    store_roof f64 1 5000 80000 40000 20000 10000
    OMP_NUM_THREADS=5 OMP_WAIT_POLICY=passive profile -- taskset -c "$(first_cpu)" "$PROGRAMS/crowded"
    says "too few CPUs (a fix would gain about 5x). 5 busy threads could use only 1 CPU."
    "$CARM" report --aggregation function --format json | jq -e '
        .seconds as $total | .points[] | select(.name | startswith("add_doubles")) |
        .usable_cpus == 1 and (.verdict.scaled | not) and .seconds > 3 * .time_parts.own and .seconds <= $total and
        any(.findings[]; .cause == "oversubscribed")'
}

@test "ranks that are bound to one CPU get one CPU's roof" {
    needs_engine
    store_roof f64 1 5000 80000 40000 20000 10000
    OMP_NUM_THREADS=1 profile -- taskset -c "$(first_cpu)" sh -c '"$0" & "$0"; wait' "$PROGRAMS/crowded"
    says "2 busy threads could use only 1 CPU."
    [[ $stderr != *scaled* ]]
}

@test "a doubtful roof is said beside the verdict, in every format" {
    needs_engine
    store_roof f64 1 5000 80000 40000 20000 10000
    sed -i '1s/}$/,"doubtful":true,"doubtful_reason":"other programs ran"}/' "${RECORDS%/*}/benchmarks.jsonl"
    OMP_NUM_THREADS=1 profile -- "$EXAMPLES/triad" 10000 100
    grep -E '^ *triad .*doubtful roof' <<<"$stderr"
    says "because other programs ran"
    "$CARM" report | grep -E '^ *1 +triad .*doubtful roof'
    "$CARM" report --format json | jq -e '.points[0].verdict.doubt | contains("other programs ran")'
    "$CARM" report --format csv | grep -F "other programs ran"
    "$CARM" report --format html | grep -qF "other programs ran"
}

@test "a point above its roof makes the other verdicts of that roof doubtful" {
    store_roof f64 1 10 100 50 20 10
    jq -nc '{format_version: "3.0", aggregation: "region_merged", metadata: {name: "app", date: "2026-01-01T00:00:00"},
             points: [{label: "app_fast", total_flops: 30e9}, {label: "app_slow", total_flops: 1e9}] |
                     map(. + {total_bytes: 1e9, runtime_s: 1, num_threads: 1, quality: []})}' >"$RECORDS"
    "$CARM" report --format json |
        jq -e '.points[] | select(.name == "slow") | .verdict.doubt | contains("3 times as fast")'
}

@test "x87 FLOPs are not judged by the f64 roof" {
    needs_engine
    store_roof f64 1 5000 80000 40000 20000 10000
    OMP_NUM_THREADS=1 profile -- "$PROGRAMS/crowded" extended
    says "mostly x87 has no limit"
    "$CARM" report --aggregation function --format json |
        jq -e '.points[] | select(.name | startswith("add_extended")) | .roofless_type == "x87" and (has("verdict") | not)'
    rm -r "${RECORDS%/*}/runs"
    "$CARM" report --format json | jq -e '.points[0].roofless_type == "x87"'
}
