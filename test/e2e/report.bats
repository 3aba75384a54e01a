#!/usr/bin/env bats
# carm runs and carm report.
# shellcheck disable=SC2016,SC2154
load stored

# At the roofs, stream would take 20/10 = 2 s, solve 100/100 = 1 s, and blur 30/100 = 0.3 s in L3.
store_app() {
    store_roofs
    store_run app stream:1:20:2.5 solve:100:1:3 blur:1:30:1.3
}

named_run_is() {
    carm 0 report "$1" --format json
    json_is .run.date "\"2026-02-01T10:00:$2\""
}

@test "runs lists the runs of all machines, newest first" {
    store_run first a:1:1:1
    machine=other store_run second a:1:1:1 b:1:1:1
    edit='.metadata.exit_status = 9' store_run third a:1:1:1
    carm 0 runs --format json
    json_is 'map([.name, .machine, .points])' '[["third","test",1],["second","other",2],["first","test",1]]'
    carm 0 runs -n 1
    equal "${#lines[@]}" 2
    prints '^[0-9a-f]{16}  2026-02-01T10:00:13  third .* test +failed$'
    carm 0 runs --machine-name other --format csv
    [[ ${lines[1]} == *,second,2026-02-01T10:00:12,DynamoRIO,region_merged,2,other,,./app ]]
    equal "${#lines[@]}" 2
}

@test "a run is last, else a name's newest, else an id's start" {
    edit='.metadata.run_id = "abc0000000000001"' store_run app a:1:1:1
    edit='.metadata.run_id = "abd0000000000002"' store_run app a:1:1:1
    store_run last a:1:1:1
    edit='.metadata.run_id = "f000000000000000"' store_run abc a:1:1:1
    named_run_is last 14
    named_run_is last~1 13
    named_run_is app 12
    named_run_is app~1 11
    named_run_is abc 14
    named_run_is abc0 11
    named_run_is abd0000000000002 12
}

@test "an ambiguous prefix, an unknown run and a wrong folder are errors with a remedy" {
    carm 1 report
    says "has no runs; store one with 'carm profile"
    edit='.metadata.run_id = "abc0000000000001"' store_run one a:1:1:1
    edit='.metadata.run_id = "abd0000000000002"' store_run two a:1:1:1
    carm 1 report ab
    says "'ab' is ambiguous: 2 ids"
    says "abc0000000000001 is one"
    for word in three one~1 ''; do
        carm 1 report "$word"
        says "has no run '$word'; 'carm runs' lists"
    done
    carm 1 runs --results-dir absent
    says "cannot read the results folder absent"
    [[ ! -e absent ]]
    carm 1 runs --machine-name absent
    says "has no machine 'absent'"
    carm 2 report one two
    says "'two' is one word too many"
}

@test "points are ranked by the time that their roof would save" {
    store_app
    carm 0 report --format json
    json_is '[.points[] | [.name, .saving_seconds, .verdict.limit]]' \
        '[["solve",2,"at most FMA"],["blur",1,"at most L3"],["stream",0.5,"at most DRAM"]]'
    carm 0 report --top 1
    prints '^ 1  solve +3.00 s +44.1% +100 +33.3 +3.00x +2.00 s  compute$'
    prints 'would save 2.00 s, 29.4% of the run'
    prints '^and 2 more; --top 3 shows all$'
    carm 0 report --format csv
    [[ ${lines[3]} == "stream,2.5,0.36764705882"*",1000000000,20000000000,0.05,0.4,8,1,,1.25,0.5,at most DRAM,unexplained,"* ]]
}

@test "without a roof or counts it ranks by time, and shows nothing as measured" {
    store_run app short:1:1:1 long:1:1:5
    carm 0 report --format json
    json_is '[.points[] | [.name, has("saving_seconds"), .findings]]' '[["long",false,[]],["short",false,[]]]'
    says "after this, on that machine:"
    [[ ${stderr_lines[-1]} == "carm:   carm benchmark --name test" ]]
    carm 0 report -o no-roof.png
    store_roofs
    store_run app uncounted:0:0:1
    carm 0 report
    prints 'uncounted +1.00 s +100.0% +n/a +n/a +n/a +n/a  n/a +\[flops-missing, bytes-missing\]'
    carm 1 report -o nothing.svg
    says "there is nothing to draw"
    [[ ! -e nothing.svg ]]
}

@test "the suffix chooses the format, and each figure is a valid file" {
    needs_program pdftotext
    needs_program xmllint
    store_app
    for suffix in svg png PDF html json; do
        carm 0 report -o "out.$suffix"
    done
    xmllint --noout out.svg
    equal "$(head -c 4 out.png | tail -c 3)" PNG
    equal "$(jq '.points | length' out.json)" 3
    equal "$(head -n 1 out.html)" '<!doctype html>'
    output=$(pdftotext -raw out.PDF - | tr -d ' \n')
    for text in stream solve blur FMA100GFLOP/s DRAM10.0GB/s L1400GB/s test,AVX2f64,1thread; do
        prints "$text"
    done
}

@test "a point with absurd numbers is left out of a figure" {
    needs_program pdftotext
    store_roofs
    store_run app sane:1:20:3 vast:1e290:1e-9:1e-9 tiny:5e-324:1:1
    carm 0 report -o out.pdf
    pdftotext out.pdf - | grep '2 of 3 points'
}

@test "output goes through a link, and a failed write is an error" {
    store_app
    echo old >target
    ln -s target link
    carm 0 report -o link
    [[ -L link ]]
    grep -q solve target
    carm 1 report -o absent/out.txt
    says "cannot write absent/out.txt"
    for format in text pdf; do
        carm 1 report --format $format -o /dev/full
        says "No space left"
    done
}

@test "names stay text in the terminal, in CSV and in figures" {
    store_roofs
    store_run app $'\e[31m<b>é\nx:1:20:3' '=cmd("a,b"):1:20:4' "$(printf 'é%.0s' {1..300}):1:20:5"
    carm 0 report
    [[ $output != *$'\e'* ]]
    prints '\\x1b\[31m<b>é\\x0ax'
    iconv -f UTF-8 -t UTF-8 <<<"$output" >/dev/null
    carm 0 report --format csv
    prints "^\"'=cmd\\(\"\"a,b\"\"\\)\",4,"
    carm 0 report --format svg
    [[ $output != *'<b>'* && $output == *'</svg>' ]]
}

@test "a profiled run is reported by region, or by any other mode, as its record has it" {
    needs_engine
    store_roofs
    OMP_NUM_THREADS=2 profile --aggregation global --app-name t -- "$EXAMPLES/triad" 1000 10
    carm 0 report --format json
    json_is '[.aggregation, .points[0].name, .points[0].flops]' '["region_merged","triad",20000]'
    carm 0 report --aggregation thread --format json
    json_is '[.points[] | [.name, .flops]] | sort' '[["rank0_thread0",10000],["rank0_thread1",10000]]'
    carm 0 report --aggregation loop --format json
    json_is '[.points[].flops] | add' 20000
    sed -i '/"kind":"code"/d; s/"row_count":[0-9]*,//' data/carm/test/runs/*.jsonl
    carm 1 report --aggregation loop
    says "profile it with --backend dbi --aggregation loop"
    echo '{"torn' >>data/carm/test/runs/*.jsonl
    carm 0 report --format json
    says "the file is damaged"
    json_is '[.aggregation, .points[0].flops]' '["global",20000]'
    carm 1 report --aggregation thread
    says "has no raw rows"
}

@test "a loop is reported with its place in the source" {
    needs_engine
    store_roofs
    profile --aggregation loop -- "$EXAMPLES/stencil" 300 6000
    carm 0 report
    prints '^ +At .*stencil\.c:[0-9]+'
}

@test "every sample of carm-roofline's records is reported in every format" {
    local samples=$BATS_TEST_DIRNAME/../../../shared/samples/results
    [[ -d $samples ]] || skip "the shared samples are absent"
    carm 0 runs --results-dir "$samples" --format json
    json_is length 12
    for id in $(jq -r '.[].id' <<<"$output"); do
        for format in text csv html pdf; do
            carm 0 report "$id" --results-dir "$samples" --format $format -o out
        done
    done
    # The four threads each do 2 * 12e9 bytes of triad, and the slowest takes 1.25 + 3/32 s.
    carm 0 report heat --results-dir "$samples" --format json
    json_is '.points[] | select(.name == "triad") | [.bytes, .seconds, .findings[0].cause, .verdict.limit]' \
        '[96000000000,1.34375,"l3plus","at most DRAM"]'
}

@test "a record that names its ISA is judged by that roof, if the machine has one" {
    store_roofs
    scalar=$(jq -c '.isa = "x86" | (.performance_gops, .bandwidth_gbps | values) /= 4' data/carm/test/benchmarks.jsonl)
    echo "$scalar" >>data/carm/test/benchmarks.jsonl
    # 5 GFLOP/s, under a peak of 25 or of 100.
    for case in 'x86 ["x86",5]' 'x86_scalar ["x86",5]' 'arm_neon ["x86_avx2",20]' ' ["x86_avx2",20]'; do
        edit=".metadata.isa = \"${case% *}\"" store_run app a:5:0.001:1
        carm 0 report --format json
        json_is '.roof | [.isa, .headroom]' "${case#* }"
    done
}

@test "numbers in quotes give the same report, and one that cannot be read is named" {
    store_roofs
    store_run app a:1:8:2
    carm 0 report --format csv
    clean=$output
    edit='(.. | numbers) |= tostring | .metadata.complete = "FALSE"' store_run app a:1:8:2
    carm 0 report --format csv
    equal "$output$stderr" "$clean"
    carm 0 runs --format json
    json_is 'map(.incomplete)' '[true,false]'
    edit='.points[0].runtime_s = "1,5"' store_run app a:1:8:2
    for command in report runs "compare app~2 app"; do
        # shellcheck disable=SC2086
        carm 0 $command
        says "its runtime_s is the text '1,5', and so is not used"
    done
}
