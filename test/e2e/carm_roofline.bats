#!/usr/bin/env bats
# What carm-roofline's loaders and its converter ask of our files, and what they write for us to read.
# shellcheck disable=SC2016,SC2154
load stored
load benchmark

LEGACY=$BATS_TEST_DIRNAME/../fixtures/legacy
RELEASED=$BATS_TEST_DIRNAME/../fixtures/released-b6579bd/results

to_jsonl() {
    carm 0 convert --from legacy-csv --to jsonl "$@"
}

to_csv() {
    carm 0 convert --from jsonl --to legacy-csv --output-dir csv "$@"
}

# lines_are FILE FILTER EXPECTED: of the list of its lines. one(F) asks whether F is the same in all.
lines_are() {
    equal "$(jq -cs 'def one(f): map(f) | unique | length == 1; '"$2" "$1")" "$3"
}

# Its converter takes lines that agree in these fields for a roof, and wants each roof complete.
roofs_can_be_exported() {
    lines_are "$BENCHMARKS" 'group_by([.machine, .timestamp, .isa, .data_type, .num_threads,
        .frequency_hz, .actual_frequency_hz, .frequency_overridden, .thread_affinity]) | map([
            (map("\(.type) \(.cache_level // .operation)") | join(", ")),
            (map(select(.type == "memory")) | one([.num_loads, .num_stores, .layout_mode])),
            (map(select(.type == "arithmetic")) | one(.num_ops))]) | unique' \
        '[["arithmetic add, arithmetic fma, memory L1, memory L2, memory L3, memory DRAM",true,true]]'
}

# rows_can_be_restored FILE ROWS: it rebuilds a roofline CSV from the records' legacy_source alone.
rows_can_be_restored() {
    lines_are "$1" 'map(.legacy_source) | [one([.source_name, .metadata, .headers]),
        all(.kind == "roofline" and ([.metadata, .headers, .row | length] == [21, 21, 21])),
        (group_by(.row_index) | length, all(one(.)))]' "[true,true,$2,true]"
}

# It finds each rate by the first row's label and the second's unit, and needs a number there.
roofline_csv_can_be_read() {
    awk -F , 'NR == 1 { if ($1 != "Name:") exit 1; split($0, label) }
        NR == 2 { for (i = 1; i <= NF; i++) if ($i ~ /\/s$/) rate[i] = found = found label[i] "," }
        NF != 21 || (NR > 2 && $4 $5 $6 !~ /^[0-9]+$/) { exit 1 }
        NR > 2 { for (i in rate) if ($i !~ /^[0-9][0-9.e+-]*$/) exit 1 }
        END { if (found != "L1,L2,L3,DRAM,FP,FP FMA," || NR < 3) exit 1 }' "$1"
}

# Each kernel seems to have a clock of its own, and each pass takes 1 ms, so FMA+add is kept.
benchmark_with_every_ceiling() {
    filter_answers 'while read -r a b c d; do if [ "${c:-0}" -gt 1 ]; then n=$((n + 1));
        c=1000000 d=$((50000 + n)); fi; echo "$a $b $c $d"; done'
    measures --sim-cmd './filtered {binary}' --data-type f64 "$@"
}

@test "a roofline's lines make whole roofs for its converter, and hold the extra ceilings" {
    needs_cpu_flag avx2
    benchmark_with_every_ceiling --isa x86 x86_avx2 --num-ops 1
    roofs_can_be_exported
    lines_are "$BENCHMARKS" 'map(select(.isa == "x86_avx2") | [.extra_ceilings[]? |
        .operation // "\(.cache_level) \(.load_store_ratio)"])' \
        '[[],["fma_add"],[],["L2 2:1","L2 1:1"],["L3 2:1","L3 1:1"],["DRAM 2:1","DRAM 1:1"]]'
    equal "$(records 'group_by(.isa) | all(.[0].frequency_hz == (map(.kernel_frequency_hz) | max)
        and (map(.kernel_frequency_hz) | unique | length) > 1)')" true
    roofline_csv_can_be_read data/carm/roofline/test_roofline.csv
}

@test "extra ceilings give the same report inside a line and as lines of their own" {
    needs_cpu_flag avx2
    benchmark_with_every_ceiling --isa x86_avx2 --num-ops 1
    store_run app fast:1000:1:1
    carm 0 report app --format json
    nested=$output
    [[ $output == *"FMA+add"* ]]
    records '.[] | del(.extra_ceilings)' >flat
    mv flat "$BENCHMARKS"
    carm 0 report app --format json
    equal "$output" "$nested"
}

@test "a roofline CSV has 0 for each rate that was not measured" {
    measures --isa "$(scalar_isa)" --mem-target L2 --instruction add --output-fmt csv jsonl
    roofline_csv_can_be_read data/carm/roofline/test_roofline.csv
    to_csv data/carm --allow-lossy
    roofline_csv_can_be_read csv/roofline/test_roofline.csv
}

@test "two benchmarks that end together write one header, and records with different dates" {
    needs_program flock
    write_small_topology
    mkdir -p data/carm/roofline
    exec {lock}>data/carm/roofline/test_roofline.csv
    flock "$lock"
    for log in first second; do
        in_background "$CARM" benchmark --name test --topology-config small.toml --test-time 0.001 \
            --isa "$(scalar_isa)" --data-type f64 --output-fmt jsonl csv 2>$log
    done
    wait_until grep -q "wrote.*benchmarks.jsonl" first
    wait_until grep -q "wrote.*benchmarks.jsonl" second
    flock --unlock "$lock"
    wait "${background_jobs[@]}"
    roofline_csv_can_be_read data/carm/roofline/test_roofline.csv
    lines_are "$BENCHMARKS" 'map(.timestamp) | unique | length' 2
}

@test "converted roofs can go back through its converter, from joined files and from several" {
    mkdir -p in/a in/b
    cat "$LEGACY/box_roofline.csv" <(sed 's/,512,/,1024,/; s/2025/2026/' "$LEGACY/box_roofline.csv") \
        >in/a/box_roofline.csv
    tail -n +2 "$LEGACY/box_roofline.csv" >in/b/box_Roofline.csv
    to_jsonl in
    rows_can_be_restored data/carm/box/benchmarks.jsonl 6
    jq -rs '.[0].legacy_source | .metadata, .headers, .row | join(",")' data/carm/box/* >restored
    cmp restored <(head -n 3 "$LEGACY/box_roofline.csv")
    to_jsonl in/b --output-dir bare
    rows_can_be_restored bare/box/benchmarks.jsonl 2
}

@test "rows of one second stay apart: each run is one to its loader, and the later roof counts" {
    cp "$LEGACY/box_applications.csv" .
    sed '3{p;s/,16.0,/,8.0,/}' "$LEGACY/box_roofline.csv" >box_roofline.csv
    to_jsonl .
    lines_are data/carm/box/applications.jsonl \
        'map([.aggregation, (.metadata | .name, .date, .command)]) | unique | length' 3
    lines_are data/carm/box/benchmarks.jsonl \
        'map(select(.isa == "x86_avx2" and .cache_level == "DRAM")) | map([.timestamp, .bandwidth_gbps])' \
        '[["2025-03-03T08:00:11",16],["2025-03-03T08:00:11.000001",8]]'
    # 4 GB/s for 8 s, under 8 GB/s.
    carm 0 report heat~1 --format json
    json_is '.points[0].saving_seconds' 4
}

@test "an applications CSV has no row with an intensity of 0" {
    edit='.points[] |= . + {arithmetic_intensity: (.total_flops / .total_bytes), flops_per_second: 0}' \
        store_run app work:4:8:2 copy:0:8:1
    to_csv data/carm --allow-lossy
    equal "$(cut -d , -f 3,7 csv/applications/* | xargs)" "Name,AI app_work,0.5"
}

@test "its converted roofs are read: with rates of 0, and with the first tool's name of an ISA" {
    store_roofs
    jq -c '. + {isa: "rvv1.0_vl8_lmul1", legacy_source: {kind: "roofline"}} |
        if .cache_level == "L3" then .bandwidth_gbps = 0 else . end' "$BENCHMARKS" >converted
    mv converted "$BENCHMARKS"
    store_run app work:1:10:2
    carm 0 report app --format json
    equal "$stderr" ""
    # 5 GB/s for 2 s, under 10 GB/s.
    json_is '.points[0].saving_seconds' 1
    [[ $output == *riscv_rvv* ]]
}

@test "its converted records go back to CSV, whatever order their file's columns had" {
    to_jsonl "$LEGACY"
    mkdir -p theirs/box
    for file in applications benchmarks; do
        jq -c '.legacy_source |= (del(.preamble) | map_values(if type == "array" then reverse else . end))' \
            data/carm/box/$file.jsonl >theirs/box/$file.jsonl
    done
    to_csv theirs
    cmp "$LEGACY/box_applications.csv" csv/applications/box_applications.csv
    cmp <(tail -n +2 "$LEGACY/box_roofline.csv") <(tail -n +2 csv/roofline/box_roofline.csv)
}

@test "the first release's files convert whole: with a preamble alone, and with lines in place" {
    to_jsonl "$LEGACY/box_roofline.csv"
    mkdir -p old/box
    jq -c 'del(.legacy_source.metadata)' data/carm/box/benchmarks.jsonl >old/box/benchmarks.jsonl
    to_csv old
    cmp "$LEGACY/box_roofline.csv" csv/roofline/box_roofline.csv
    to_csv "$RELEASED" --allow-lossy
    roofline_csv_can_be_read csv/roofline/guest_roofline.csv
    lines_are "$RELEASED/guest/benchmarks.jsonl" 'unique_by([.isa, .data_type, .num_threads]) | length' \
        $(($(wc -l <csv/roofline/guest_roofline.csv) - 2))
}
