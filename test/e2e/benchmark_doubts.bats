#!/usr/bin/env bats
# What carm benchmark does with results that it doubts, and what it records of the CPUs.
# shellcheck disable=SC2016,SC2154
# bats file_tags=timed
load helpers
load benchmark

CSV=data/carm/roofline/test_roofline.csv

# told TRIAL_NS LOST_NS [OPTION...]: measures a roof whose runner gives these answers, in which n
# counts them. Its clock reads 2.58 GHz.
told() {
    filter_answers 'while read -r a b c d; do if [ "${c:-0}" -gt 1 ]; then n=$((n + 1));
        c=$(('"$1"')) d="50000 '"$2"'"; fi; echo "$a $b $c $d"; done'
    measures --sim-cmd './filtered {binary}' --isa "$(scalar_isa)" --data-type f64 --test-time 100 \
        --instruction add --num-ops 1000000 --mem-target L1 "${@:3}"
}

steady() {
    told 1000000 0 "$@"
}

# Far more time is lost than a visit can take.
starved() {
    told 1000000 99000000000 "$@"
}

@test "steady visits give sound records, and no word of doubt" {
    steady
    equal "$(records 'map(has("doubtful") or has("doubtful_reason"))')" '[false,false]'
    [[ $output$stderr$(cat $CSV) != *doubt* && $output != *\?* ]]
    # Two rounds of eight.
    all_records arithmetic '.visits == 16 and .spread == 0 and .kernel_frequency_error < 1e-9'
}

@test "lost CPU time is measured again, and then marked in the records, the table and the CSV" {
    starved
    equal "$(records 'map([.doubtful, .doubtful_reason, .visits]) | unique')" \
        '[[true,"the benchmark was off its CPU for 100% of the time",32]]'
    says "add of $(scalar_isa) f64 on 1 thread is doubtful, because the benchmark was off its CPU"
    says "run it again when nothing else runs"
    [[ $output == *" 1.0?"*"A figure with ? is doubtful"* ]]
    IFS=, read -ra cells < <(tail -n 1 $CSV)
    equal "${#cells[@]} ${cells[*]:9:4} ${cells[18]}" "21 0.006144 doubtful 0 0 doubtful"
    starved --test arithmetic
    equal "$(tail -n 1 data/carm/arithmetic/test_arithmetic.csv | cut -d , -f 13-)" doubtful
}

@test "real busy loops on its CPU are noticed" {
    write_small_topology
    for _ in 1 2 3; do
        in_background taskset -c "$(awk '/^cpu_offset/ { print $3 }' small.toml)" \
            bash -c 'while ((SECONDS < 60)); do :; done'
    done
    # A pass of about a tenth of a second cannot fit in a time slice.
    measures --isa "$(scalar_isa)" --data-type f64 --test arithmetic --instruction add --num-ops 400000000
    all_records arithmetic '.doubtful_reason | startswith("the benchmark was off its CPU")'
}

@test "a doubtful result is not stored beside a sound one, and a sound one always is" {
    starved
    steady
    equal "$(records 'map(.doubtful)')" '[true,true,null,null]'
    starved --mem-target L1 L2 --ld-st-ratio 2:1
    says "2 doubtful measurements were not stored"
    equal "$(records '.[4:] | map("\(.cache_level) \(.doubtful)") | unique')" '["L2 true"]'
    equal "$(wc -l <$CSV)" 4
}

@test "a level that is slower than the one outside it is doubtful" {
    # Every pass takes 1 ms, so the level with more data seems faster.
    steady --test memory --mem-target L2 L3 --ld-st-ratio 1:0
    equal "$(records 'map(.doubtful_reason // empty) | last')" "it is 50% slower than L3"
    equal "$(records 'last | [.cache_level, .doubtful]')" '["L3",null]'
}

@test "visits that never agree are doubtful, and their spread is stored" {
    told 'n * 1000000' 0 --test arithmetic --test-time 0.5
    all_records arithmetic '(.spread | near(2 / 3)) and .doubtful_reason == "its best timings differ by 67%"'
}

@test "a mixed series with a doubtful point is doubtful" {
    starved --test mixed --ai-points 2
    all_records mixed '.doubtful and (.points | all(.doubtful))'
}

@test "records say which cores and caches were used, and how many cores share each" {
    taskset -cp 0,1 $BASHPID && (($(nproc) == 2)) || skip "it needs CPUs 0 and 1"
    # sharing THREADS SMT_DEGREE INSTANCES...: on a machine of 8 CPUs with such caches and memory.
    sharing() {
        printf 'total_cpus = 8\nsmt_degree = %s\n' "$2" >eight.toml
        printf '[[cache_levels]]\ninstances = %s\nsize = "%s"\n' "$3" 8KiB "$4" 64KiB 1 1GiB >>eight.toml
        rm -f "$BENCHMARKS"
        measures --topology-config eight.toml --threads "$1" \
            --test memory --isa "$(scalar_isa)" --data-type f64 --ld-st-ratio 1:0
    }
    sharing 1 2 4 2
    equal "$(records 'map([.cores_used, .instances_used, .sharing_cores])')" '[[1,1,1],[1,1,2],[1,1,4]]'
    sharing 2 1 8 2
    equal "$(records 'map([.cores_used, .instances_used, .sharing_cores])')" '[[2,2,1],[2,1,4],[2,1,8]]'
}
