#!/usr/bin/env bats
# carm convert.
# shellcheck disable=SC2016,SC2154
load stored

LEGACY=$BATS_TEST_DIRNAME/../fixtures/legacy

to_jsonl() {
    carm "$1" convert "$2" --from legacy-csv --to jsonl "${@:3}"
}

to_csv() {
    carm "$1" convert --from jsonl --to legacy-csv --output-dir csv "${@:2}"
}

# refuses SED_SCRIPT KIND TEXT: that edit of the fixture is an error which has the text.
refuses() {
    sed "$1" "$LEGACY/box_$2.csv" >"box_$2.csv"
    to_jsonl 1 "box_$2.csv"
    says "$3"
    nothing_is_stored
}

@test "applications become runs, and what the rows lack is left out" {
    to_jsonl 0 "$LEGACY/box_applications.csv"
    output=$(jq -s . data/carm/box/applications.jsonl)
    json_is '.[0].metadata | [.name, .date, .isa, .precision, .method]' '["heat","2025-03-04T09:15:27","x86_avx2","f64","DR"]'
    json_is 'map(.points[0] | [.arithmetic_intensity, .flops_per_second, .bandwidth, .runtime_s, .num_threads])' \
        '[[0.125,500000000,4000000000,8,1],[2.5,12750000000,5100000000,1.125,null],[0.25,1250500000000,null,0.03,4]]'
    json_is '[.. | nulls, (objects | select(has("total_flops")))]' '[]'
    carm 0 runs --format json
    json_is 'map(.name)' '["café, large","heat","heat"]'
}

@test "roofs become benchmarks that judge the runs, without the levels that were not measured" {
    to_jsonl 0 "$LEGACY"
    output=$(jq -s . data/carm/box/benchmarks.jsonl)
    json_is 'map(select(.isa == "x86") | [.cache_level // .operation, .bandwidth_gbps // .performance_gops])' \
        '[["L1",48.5],["L2",40],["DRAM",20.5],["fma",24.5]]'
    json_is 'map([.machine, .data_type, .num_threads, .load_store_ratio // empty]) | unique' \
        '[["box","f32",2],["box","f32",2,"1:0"],["box","f64",1],["box","f64",1,"2:1"]]'
    # 4 GB/s for 8 s, under 16 GB/s.
    carm 0 report heat~1 --format json
    json_is '.points[0] | [.verdict.limit, .saving_seconds]' '["at most DRAM",6]'
}

@test "the way back gives the same files, with no need for --allow-lossy" {
    to_jsonl 0 "$LEGACY"
    to_csv 0 data/carm
    cmp "$LEGACY/box_applications.csv" csv/applications/box_applications.csv
    cmp "$LEGACY/box_roofline.csv" csv/roofline/box_roofline.csv
}

@test "other records need --allow-lossy, and keep their rates" {
    store_roofs
    echo '{"type": "mixed"}' >>data/carm/test/benchmarks.jsonl
    edit='.points[0] += {arithmetic_intensity: 0.5, flops_per_second: 2e9, bandwidth: 4e9}' \
        store_run '=app' a:4:8:2 uncounted:0:0:1
    to_csv 1 data/carm/test
    says "give --allow-lossy"
    [[ ! -e csv ]]
    to_csv 0 data/carm/test --allow-lossy
    says "left out what has no row in CSV: 1"
    equal "$(tail -n +2 csv/applications/*)" "2026-02-01 10:00:11,DynamoRIO,'=app_a,,,1,0.5,2,4,2"
    equal "$(tail -n +3 csv/roofline/*)" "2026-01-01 00:00:00,avx2,dp,1,2,1,No,0,fma,400,0,200,0,100,0,10,0,100,0,100,0"
    to_jsonl 0 csv --output-dir back
    equal "$(jq -r .metadata.name back/test/applications.jsonl)" =app_a
    equal "$(wc -l <back/test/benchmarks.jsonl)" 6
}

@test "a file that exists is replaced only with --overwrite, and --dry-run writes nothing" {
    to_jsonl 0 "$LEGACY" --dry-run --output-dir elsewhere
    prints '^Would write 9 entries to elsewhere/box/benchmarks.jsonl$'
    [[ ! -e elsewhere ]]
    store_roofs box
    cp data/carm/box/benchmarks.jsonl before
    to_jsonl 1 "$LEGACY"
    says "benchmarks.jsonl exists, so nothing was written"
    cmp before data/carm/box/benchmarks.jsonl
    [[ ! -e data/carm/box/applications.jsonl ]]
    to_jsonl 0 "$LEGACY" --overwrite
    equal "$(wc -l <data/carm/box/benchmarks.jsonl)" 9
}

@test "a file that a spreadsheet saved gives the same records" {
    to_jsonl 0 "$LEGACY/box_applications.csv" --output-dir plain
    {
        printf '\xef\xbb\xbfResults of March\r\n;;\r\n'
        sed 's/,/;/g; s/\./,/g; s/café;/café,/; s/$/;\r/' "$LEGACY/box_applications.csv"
    } >box_Applications.csv
    to_jsonl 0 . --output-dir saved
    equal "$(jq -c '.metadata, .points' saved/box/*)" "$(jq -c '.metadata, .points' plain/box/*)"
}

@test "a roof's ISA, precision and operation may be in capitals" {
    to_jsonl 0 "$LEGACY/box_roofline.csv" --output-dir plain
    sed '3,$s/.*/\U&/' "$LEGACY/box_roofline.csv" >box_roofline.csv
    to_jsonl 0 box_roofline.csv --output-dir capitals
    equal "$(jq -c 'del(.legacy_source)' capitals/box/*)" "$(jq -c 'del(.legacy_source)' plain/box/*)"
}

@test "rates are found by the labels above them when a spreadsheet has moved their columns" {
    to_jsonl 0 "$LEGACY/box_roofline.csv" --output-dir plain
    awk -F , -v OFS=, '{ l1 = $10; $10 = $16; $16 = l1; print }' "$LEGACY/box_roofline.csv" >box_roofline.csv
    to_jsonl 0 box_roofline.csv --output-dir moved
    equal "$(jq -c 'del(.legacy_source.preamble)' moved/box/*)" "$(jq -c 'del(.legacy_source.preamble)' plain/box/*)"
}

@test "the first tool's mixed benchmarks are timed in milliseconds" {
    sed 's/,DR,heat/,MIX,heat/; s/,PMU,/,Mix,/' "$LEGACY/box_applications.csv" >box_applications.csv
    to_jsonl 0 box_applications.csv
    output=$(jq -s . data/carm/box/applications.jsonl)
    json_is 'map(.points[0].runtime_s)' '[0.008,0.001125,0.03]'
}

@test "a record with an unreadable number or a date in another form is named, and gives no row" {
    rates='.points[0] += {arithmetic_intensity: 0.5, flops_per_second: 2e9}'
    edit="$rates | .points[0].runtime_s = \"2,5\"" store_run quoted a:4:8:2
    edit="$rates | .metadata.date = \"11/02/2026 16:05\"" store_run dated a:4:8:2
    edit=$rates store_run good a:4:8:2
    to_csv 0 data/carm --allow-lossy
    says "line 1 is no usable record (lines like it: 2)"
    says "write it as a number"
    equal "$(cut -d , -f 3 csv/applications/* | xargs)" "Name good_a"
}

@test "a wrong or ambiguous cell is named with its line, and nothing is written" {
    refuses '4s/2025-03-14/03\/04\/2025/' applications "line 4: Date '03/04/2025 17:40:00' is no date that starts with its year"
    refuses '4s/1250.5/"1,250"/' applications "line 4: Gflops '1,250' may have decimals or thousands"
    refuses '3s/12.75/fast/' applications "line 3: Gflops 'fast' is no number"
    refuses '3s/12.75/-1/' applications "is negative"
    refuses '3s/12.75/12,75/' applications "line 3: it has 11 cells, and the header 10"
    refuses '4s/large"/large/' applications "line 4: a quote is never closed"
    refuses 1d applications "has no header of the first CARM tool"
    refuses '1s/,Bandwidth//' applications "line 1: the header has no column 'Bandwidth'"
    refuses '2s/,I\/Cycle$//' roofline "line 2: the header has no column 'I/Cycle'"
    refuses '4s/scalar/vax/' roofline "line 4: ISA 'vax' is unknown"
    refuses '4s/,24.5,.*//' roofline "line 4: it has 17 cells"
    iconv -f UTF-8 -t UTF-16 "$LEGACY/box_roofline.csv" >wide.csv
    to_jsonl 1 wide.csv
    says "save it as CSV in UTF-8"
}

@test "a machine's name cannot leave the output folder" {
    sed '1s/box/..\/out/' "$LEGACY/box_roofline.csv" >roofs.csv
    to_jsonl 1 roofs.csv
    says "names no machine"
    nothing_is_stored
}

@test "wrong usage and missing input are told apart" {
    carm 2 convert x --from jsonl
    carm 2 convert x --from jsonl --to jsonl
    carm 2 convert --from jsonl --to legacy-csv
    to_jsonl 1 absent
    says "cannot read absent"
    to_jsonl 1 tmp
    says "has nothing to convert"
}
