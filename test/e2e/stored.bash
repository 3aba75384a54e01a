# Results that are written by hand, in carm-roofline's format, so that a test knows every number.
# shellcheck disable=SC2016,SC2154
load helpers

# store_roofs [MACHINE]: f64 on 1 thread. 100 GFLOP/s, and 400, 200, 100 and 10 GB/s.
store_roofs() {
    mkdir -p "data/carm/${1:-test}"
    jq -nc --arg machine "${1:-test}" '{$machine, isa: "x86_avx2", data_type: "f64", num_threads: 1,
            timestamp: "2026-01-01T00:00:00"} + (
        {type: "arithmetic", operation: "fma", performance_gops: 100},
        ({L1: 400, L2: 200, L3: 100, DRAM: 10} | to_entries[] | {type: "memory",
            load_store_ratio: "2:1", cache_level: .key, bandwidth_gbps: .value}))' \
        >"data/carm/${1:-test}/benchmarks.jsonl"
}

# store_run NAME REGION:GFLOP:GB:SECONDS...: each is newer than the last. $edit, a jq filter, changes
# the record, and $machine its folder.
store_run() {
    mkdir -p "data/carm/${machine:-test}"
    jq -nc --arg name "$1" --arg date "2026-02-01T10:00:$((10 + ++stored_runs))" '{
        format_version: "3.0", aggregation: "region_merged",
        metadata: {$name, $date, command: "./app", method: "DynamoRIO", total_threads: 1},
        points: [$ARGS.positional[] | split(":") | .[-3:] as [$f, $b, $s] | {
            label: ($name + "_" + (.[:-3] | join(":"))), num_threads: 1, runtime_s: ($s | tonumber),
            total_flops: (($f | tonumber) * 1e9), total_bytes: (($b | tonumber) * 1e9)}]} |
        '"${edit:-.}" --args "${@:2}" >>"data/carm/${machine:-test}/applications.jsonl"
}

# carm STATUS ARGUMENT...: expects that exit status.
carm() {
    run --separate-stderr timeout -s KILL 60 "$CARM" "${@:2}"
    equal "$status" "$1"
}

# json_is FILTER EXPECTED: of the last output. Numbers are rounded to six decimals.
json_is() {
    equal "$(jq -c "$1"' | walk(if type == "number" then . * 1e6 | round / 1e6 else . end)' \
        <<<"$output")" "$2"
}

# prints PATTERN: a line of the last output matches it.
prints() {
    grep -qE -- "$1" <<<"$output" || {
        echo "no line matches: $1"
        return 1
    }
}
