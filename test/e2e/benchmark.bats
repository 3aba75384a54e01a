#!/usr/bin/env bats
# carm benchmark: its options, its files, and how it ends.
# shellcheck disable=SC2016,SC2030,SC2031,SC2154
# bats file_tags=timed
load helpers
load benchmark

one_roof() {
    measures --isa "$(scalar_isa)" --data-type f64 "$@"
}

# plans [OPTION...]: a dry run on the machine that hwloc reports.
plans() {
    run --separate-stderr -0 "$CARM" benchmark --dry-run --isa "$(scalar_isa)" --data-type f64 "$@"
}

@test "a roofline's records have carm-roofline's fields, sorted, and values that agree" {
    one_roof
    equal "$(records 'all(keys == keys_unsorted) and ([.. | nulls] == []) and
        (map(.timestamp) | unique | length == 1) and all(.machine == "test" and
        (.timestamp | test("^\\d{4}-\\d\\d-\\d\\dT\\d\\d:\\d\\d:\\d\\d\\.\\d{6}$")) and
        .frequency_overridden == false and (.thread_affinity | length) == .num_threads and
        (.cycles / .time_seconds) as $hz | .kernel_frequency_hz | near($hz))')" true
    all_records arithmetic '.num_ops == 32768 and .name == "\(.isa)_arith_\(.operation)_f64_t1" and
        (.num_ops * .repetitions / .time_seconds / 1e9) as $rate | .performance_gops | near($rate)'
    all_records memory '.load_store_ratio == "2:1" and .memory_level_name == .cache_level and
        (.working_set_bytes * .repetitions / .time_seconds / 1e9) as $rate |
        .bandwidth_gbps | near($rate)'
    # Three quarters of each cache, then 16 times the last.
    equal "$(records 'of("memory") | map("\(.cache_level) \(.size_per_thread_bytes) \(.layout)")[]')" \
        $'L1 6144 single\nL2 24576 single\nL3 49152 single\nDRAM 1048576 split'
    equal "$(records 'of("memory_in_place") | length')" 6
    [[ $output == *FMA*"DRAM 2:1"*"in place"* ]]
    equal "$(jq -c '.memory_levels | map(.size_bytes)' data/carm/test/machine.json)" \
        '[8192,32768,65536,1073741824]'
    equal "$(ls tmp)" ""
}

@test "by default it measures every ISA, f32 and f64, and each width's bandwidth once" {
    needs_cpu_flag avx2
    measures --mem-target L1
    equal "$(records 'map(.isa) | unique - ["x86_avx512"]')" '["x86","x86_avx","x86_avx2","x86_sse"]'
    equal "$(records 'map(.data_type) | unique')" '["f32","f64"]'
    equal "$(records 'of("memory") | group_by(.operand_bytes) |
        map(map(.bandwidth_gbps) | unique | length) | unique')" '[1]'
}

@test "on this machine's own topology, threads are pinned to different CPUs" {
    (($(nproc) >= 2)) || skip "there is one CPU"
    run --separate-stderr -0 "$CARM" benchmark --name test --isa "$(scalar_isa)" --data-type f32 \
        --threads 2 --mem-target L1 --test-time 0.02 --output-fmt jsonl
    all_records memory '(.thread_affinity | unique | length) == 2 and .visits > 0'
    all_records arithmetic '(2 * .num_ops * .repetitions / .time_seconds / 1e9) as $rate |
        .performance_gops | near($rate)'
}

@test "it stays within the CPU set that it was given" {
    cpu=$(awk -F '[-,\t]' '/^Cpus_allowed_list/ { print $NF }' /proc/self/status)
    run --separate-stderr -0 taskset -c "$cpu" "$CARM" benchmark --name test --test arithmetic \
        --test-time 0.001 --output-fmt jsonl
    all_records arithmetic ".thread_affinity == [$cpu]"
    run --separate-stderr -1 taskset -c "$cpu" "$CARM" benchmark --threads 2
    says "may use 1"
}

@test "threads spread over caches and cores before they share one" {
    export HWLOC_SYNTHETIC='l3:2(size=8388608) l2:2(size=262144) l1d:1(size=32768) core:1 pu:2'
    plans --threads 2 8 --mem-target L1 L3 --test memory
    # Alone on an L3 and a core, and then four on an L3 and two on a core.
    [[ $output == "On CPUs 0 4"$'\n'*"L1 2:1, 24 KiB"*"L3 2:1, 6 MiB"* ]]
    [[ $output == *"On CPUs 0 4 2 6 1 5 3 7"$'\n'*"L1 2:1, 12 KiB"*"L3 2:1, 1.5 MiB"* ]]
    plans
    equal "$(grep '^On' <<<"$output")" $'On CPU 0\nOn CPUs 0 4 2 6'
    nothing_is_stored
}

@test "a machine that reports no caches gets a warning, and no invented levels" {
    HWLOC_SYNTHETIC='core:2 pu:1' plans
    says "reports no cache sizes"
    [[ $output == *DRAM* && $output != *L1* ]]
}

@test "data is sized to the memory limit, and what cannot fit is refused" {
    export HWLOC_SYNTHETIC='l2:1(size=1048576) l1d:1(size=32768) core:1 pu:1'
    ulimit -v $((600 * 1024))
    plans --mem-target DRAM
    [[ $output == *"DRAM 2:1, 300 MiB"* ]]
    run --separate-stderr -1 "$CARM" benchmark --mem-target DRAM --mem-test-sizes 1GiB
    says "do not fit in the 600 MiB"
}

@test "sizes, layouts, ratios, operation counts and a given clock reach the records" {
    one_roof --mem-target L2 L1 --mem-test-sizes 12KiB auto --mem-layouts split single auto auto \
        --ld-st-ratio 3 0:1 --num-ops 640 --instruction mul --frequency 2500mhz --thread-stride-gap 1k
    equal "$(records 'of("memory") | map("\(.cache_level) \(.load_store_ratio) \(.layout_mode) \(
        .size_per_thread_bytes)")[]')" \
        $'L2 3:1 single 12288\nL2 0:1 single 12288\nL1 3:1 split 6144\nL1 0:1 split 6144'
    all_records arithmetic '.num_ops == 640 and .operation == "mul" and .frequency_hz == 2.5e9'
}

@test "a mixed series has log-spaced intensities" {
    one_roof --test mixed --ai-range 0.25 4 --ai-points 3 --mem-target L1 --instruction add
    equal "$(records 'map(.type)')" '["mixed"]'
    equal "$(records '.[0].points | map(.arithmetic_intensity)')" '[0.25,1,4]'
    equal "$(wc -l <data/carm/mixed/test_mixed.csv)" 4
}

@test "a sweep has 48 sizes, from a tenth of L1 to 32 times the last cache" {
    one_roof --test memory_sweep
    equal "$(records '[length, (first, last | .memory_level_name, .size_per_thread_bytes, .cache_level)]')" \
        '[48,"sweep00",819,"L1","sweep47",2097152,"DRAM"]'
    all_records memory '.layout_mode == "split"'
}

@test "each test has a PNG, and --output-fmt chooses the files" {
    for test in roofline arithmetic memory mixed memory_sweep; do
        one_roof --test $test --output-fmt plot --ai-points 2
        equal "$(head -c 4 data/carm/test/plots/${test}_2*.png | tail -c 3)" PNG
        equal "$output" ""
    done
    equal "$(find data -type f ! -name '*.png')" ""
}

@test "the roofline CSV has carm-roofline's columns, and a second run adds a row" {
    one_roof --output-fmt csv
    one_roof --output-fmt csv jsonl --mem-target L2
    csv=data/carm/roofline/test_roofline.csv
    equal "$(awk -F , '{ print NF }' $csv | xargs)" "21 21 21 21"
    [[ $(head -n 1 $csv) == Name:,test,* ]]
    IFS=, read -ra cells < <(tail -n 1 $csv)
    equal "${cells[*]:2:4} [${cells[9]}]" "dp 1 2 1 [0]"
    all_records memory ".bandwidth_gbps | near(${cells[11]})"
}

@test "a hostile name stays text in the CSV, the records and the terminal" {
    name=$'=cmd("a,b")\e[2J'
    one_roof --name "$name" --mem-target L1
    [[ $output$stderr != *$'\e'* ]]
    [[ $(head -n 1 data/carm/roofline/*.csv) == "Name:,\"'=cmd(\"\"a,b\"\")"* ]]
    equal "$(jq -r .machine "data/carm/$name/benchmarks.jsonl" | sort -u)" "$name"
}

@test "progress events run through the stages, and end with the outcome" {
    events() {
        sed -n 's/^CARM_PROGRESS //p' <<<"$stderr" | jq -crs "$1"
    }
    one_roof --progress-format jsonl --test memory --mem-target L1 L2 --ld-st-ratio 1:0
    equal "$(events 'map(.stage // .completed // .event) | join(" ")')" \
        "initializing generating compiling running 0 1 2 parsing writing complete"
    benchmark --progress-format jsonl --compiler no-such-cc
    [[ $(events 'last | "\(.event): \(.message)"') == "error: cannot run the compiler no-such-cc"* ]]
}

@test "a terminal gets a progress bar, and a pipe does not" {
    needs_program script
    one_roof --test arithmetic
    [[ $stderr != *$'\r'* ]]
    TERM=xterm run -0 script -qec "'$CARM' benchmark -t arithmetic --test-time 0.001" /dev/null
    [[ $output == *"[##############################]"* ]]
}

@test "an interrupt keeps the finished measurements" {
    write_small_topology
    in_background "$CARM" benchmark --name test --topology-config small.toml --test memory_sweep \
        --progress-format jsonl 2>log >table
    wait_until grep -q '"completed":2,' log
    kill -INT "$job"
    wait "$job" || status=$?
    equal "$status" 130
    count=$(records length)
    ((count >= 2 && count < $(grep -om 1 '"total":[0-9]*' log | cut -d : -f 2)))
    grep -q "interrupted after $count measurements" log
    equal "$(ls tmp)" ""
}

@test "the clock survives a delay of either of its chains" {
    # A hundred times the instructions would make a 5 GHz core read as 50 MHz.
    cat >delaying-cc <<'END'
#!/bin/sh
for word; do
    case $word in */kernels.s)
        sed -Ei "/the clock, by $CHAIN/,/[.]size/s/^.(add|i?mul) .*/.rept 100;&;.endr/" "$word"
        grep -q '^.rept 100' "$word" || exit 1 ;;
    esac
done
exec gcc "$@"
END
    chmod +x delaying-cc
    for chain in adds multiplies; do
        CHAIN=$chain one_roof --compiler ./delaying-cc --test arithmetic --instruction add
        all_records arithmetic '.kernel_frequency_hz > 1e8'
    done
}

@test "--sim-cmd is split into words, and never reaches a shell" {
    printf '#!/bin/sh\necho chatter\nprintf "%%s\\n" "$1" "$2" >words\nexec "$3"\n' >'my sim'
    chmod +x 'my sim'
    one_roof --test arithmetic --sim-cmd "'./my sim' \"a; \$(touch ran)\" \$HOME\\ * {binary}"
    equal "$(cat words)" $'a; $(touch ran)\n$HOME *'
}

@test "a simulated run does not replace this machine's roofs" {
    run -0 "$CARM" benchmark --test arithmetic --threads 1 --test-time 0.001 --sim-cmd 'env {binary}'
    [[ $(find data -name benchmarks.jsonl) == data/carm/simulated-on-*/benchmarks.jsonl ]]
}

@test "a size that sits in another level than its label gets a warning" {
    measures --dry-run --mem-target DRAM --mem-test-sizes 16KiB
    says "16 KiB a thread sits in L2, but will be recorded as DRAM"
}

@test "the emitted topology file describes this machine, and is never overwritten" {
    run -0 "$CARM" benchmark --emit-config
    plans --threads 1 --mem-target L1
    detected=$output
    plans --threads 1 --mem-target L1 --topology-config topology.toml
    equal "${output#*$'\n'}" "${detected#*$'\n'}"
    echo mine >other.toml
    run --separate-stderr -1 "$CARM" benchmark --emit-config other.toml
    equal "$(cat other.toml)" mine
}

@test "a topology file may come from Windows, and --interleaved renumbers its cores" {
    printf '\xef\xbb\xbftotal_cpus=8 # all\r\nsmt_degree = 2\r\n' >t.toml
    printf "[[ cache_levels ]]\r\nlevel = 1\r\ninstances = %s\r\nsize = '%s'\r\n" 4 '32 kb' 2 1GB >>t.toml
    plans --topology-config t.toml --threads 2
    [[ $output == "On CPUs 0 2"$'\n'*"L1 2:1, 24 KiB"* ]]
    plans --topology-config t.toml --threads 2 --interleaved
    [[ $output == "On CPUs 0 1"$'\n'* ]]
}

@test "a bad topology file is refused with its line" {
    printf '[[cache_levels]]\ninstances = 1\nsize = "32 bananas"\n' >t.toml
    refuses 1 "t.toml:3: cannot use 'size = \"32 bananas\"'" --topology-config t.toml
    printf 'total_cpu = 4\n' >t.toml
    refuses 1 "t.toml:1:" --topology-config t.toml
    printf '[[cache_levels]]\nsize = "32KiB"\n[[cache_levels]]\n' >t.toml
    refuses 1 "needs instances and size" --topology-config t.toml
    printf 'total_cpus =\xc2\xa04\n' >t.toml
    refuses 1 "no-break space" --topology-config t.toml
    printf '# old Mac\rtotal_cpus = 4\r' >t.toml
    refuses 1 "t.toml:1: its lines end in CR alone" --topology-config t.toml
    refuses 1 "No such file" --topology-config absent.toml
}

@test "bad values are usage errors that name the remedy" {
    refuses 2 "such as 2:1" --ld-st-ratio 0:0
    refuses 2 "such as 16KiB" --mem-test-sizes 12parsecs
    refuses 2 "such as 2GHz" --frequency 3
    refuses 2 "above 0" --test-time nan
    refuses 2 "smaller first" --ai-range 4 1
    refuses 2 "same value twice" --ai-points 1
    refuses 2 "power of two" --vector-length 48
    refuses 2 "each from 1" --arith-mem-ratio 0:3
    refuses 2 "{binary}" --sim-cmd qemu-riscv64
    refuses 2 "quotes closed" --sim-cmd "sim '{binary}"
    refuses 2 "without a slash" --name ../outside
    refuses 2 "belongs to no option" --dry-run roofline
}

@test "what cannot work fails before anything is measured" {
    refuses 1 "each selected level: 4, not 2" --mem-test-sizes 1KiB 2KiB
    refuses 1 "reports no L4" --mem-target L4
    refuses 1 "cannot run no-such-sim" --sim-cmd 'no-such-sim {binary}'
    refuses 1 "ended early, with status 1" --sim-cmd 'false {binary}'
    refuses 1 "cannot write results to" --output-dir /dev/null/results
    [[ $stderr != *measurements* ]]
}

@test "a file that cannot be written fails the run, and the others are still written" {
    mkdir -p "$BENCHMARKS"
    benchmark --isa "$(scalar_isa)" --mem-target L1
    equal "$status" 1
    says "cannot write $PWD/$BENCHMARKS"
    [[ -s data/carm/roofline/test_roofline.csv && $output == *"L1 2:1"* ]]
}
