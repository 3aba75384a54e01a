#!/usr/bin/env bats
# What the windows of a default run see of loops whose every instruction is known.
# shellcheck disable=SC2016,SC2154
# bats file_tags=timed
load stored

STEPS=65536

# Places in the arrays of an evidence line.
NAMES='def add_link: .flow.chain[7]; def multiply_link: .flow.chain[8];
    def l1_misses($pattern): .traffic.misses[2 * $pattern] // 0;
    def sequential: 0; def strided: 1; def irregular: 2;
    .operations as $counts | def each($value): ($value // 0) * $counts.instructions / $counts.iterations;
    def near($value; $expected; $error): $value - $expected | fabs <= $error;'

# observe KERNEL [OPTION...]: sets $calls, and $evidence to that of the loop that ran most often.
observe() {
    needs_engine
    rm -rf data/carm/test/runs
    profile --aggregation function "${@:2}" -- ${pinned_to:+taskset -c "$pinned_to"} "$PROGRAMS/observed" "$1"
    equal "$status" 0
    calls=$output
    evidence=$(jq -cs --arg name "${function:-$1}" '[., .[1:]] | transpose |
        map(select(.[0].type == "evidence" and (.[1].code.function // "" | startswith($name)))[0]) |
        max_by(.operations.iterations // 0)' data/carm/test/runs/*.jsonl)
}

shows() {
    [[ $(jq "$NAMES $1" <<<"$evidence") == true ]] || {
        echo "not true: $1"
        echo "$evidence"
        return 1
    }
}

@test "counts are exact over windows, and without them" {
    for windows in 1 0; do
        CARM_WINDOWS=$windows observe recurrence
        holds "point(\"recurrence\") | .total_flops == 2 * $STEPS * $calls"
        shows "(.windows > 0) == ($windows == 1)"
        # A signal cuts an iteration or so out of these.
        shows "\$counts | near(.iterations; $STEPS * $calls; 5000) and near(.instructions / .iterations; 5; 0.001) and
            near(.adds[0] / .iterations; 1; 0.001) and near(.multiplies[0] / .iterations; 1; 0.001)"
    done
}

@test "a recurrence has its chain, and is told from a sum" {
    observe recurrence
    shows 'near(each(add_link); 1; 0.02) and near(each(multiply_link); 1; 0.02)'
    shows 'each(.flow.recurrences) > 0.95 and .culprits.chain.text == "mulsd, addsd"'
    observe sum
    shows 'near(each(add_link); 1; 0.02) and each(.flow.reductions) > 0.95 and each(.flow.recurrences) < 0.01'
}

@test "a walk down columns has its stride and line, misses L1 each time, and suits a swap" {
    observe columns
    shows '.culprits.strided | .stride == 4160 and .size == 8 and .suits_interchange and (.source | startswith("observed.c:"))'
    shows 'near(each(l1_misses(strided)); 1; 0.25) and near(.flow.used_bytes / .flow.evicted_lines; 8; 0.5)'
}

@test "a window lasts as long in CPU time when the thread has an eighth of its CPU" {
    for _ in {1..7}; do
        in_background taskset -c "$(first_cpu)" sh -c 'while :; do :; done'
    done
    pinned_to=$(first_cpu) observe columns
    shows 'near(each(l1_misses(strided)); 1; 0.25)'
}

@test "lines that fit in L1 but share a set are conflicts" {
    observe conflicts
    # One access in eight is the first to its line.
    shows 'near(each(.flow.conflict_misses); 7 / 8; 0.1) and .culprits.strided.stride == 4096'
}

@test "a sweep misses once a line, at the distance of its size" {
    observe sweep
    shows 'near(each(l1_misses(sequential)); 16 / 64; 0.05) and l1_misses(strided) + l1_misses(irregular) < 0.001'
    # 128 KiB is where the seventh bucket starts.
    shows '.traffic.distances | (.[5] + .[6]) / add > 0.9'
}

@test "each miss of a list waits for the last, also if another load brought its link" {
    observe chase
    shows '.flow | each(.irregular_misses) > 0.9 and .dependent_misses / .irregular_misses > 0.9 and
        .serial_misses / .irregular_misses > 0.9'
}

@test "a coin's branch is missed every second time, and a periodic one is learnt" {
    function=branch observe random_branch
    shows 'near(each(.flow.branch_misses); 0.5; 0.1) and .culprits.branch.text == "jz"'
    function=branch observe periodic_branch
    shows 'each(.flow.branch_misses) < 0.01'
}

@test "subnormal operands are seen in the instructions that have them" {
    observe subnormal
    shows 'near(each(.operands.subnormals[1]); 1; 0.01)'
}

@test "two of three divisions by one number repeat their divisor" {
    observe divide
    shows 'near(each(.flow.repeated_divisors); 2; 0.02)'
}

@test "idle lanes are counted from the mask" {
    needs_cpu_flag avx512f
    observe masked
    shows 'near(.operands.idle_lanes / .operands.lanes; 6 / 8; 0.001)'
}

@test "a streaming store has its caller's line, and misses every simulated cache" {
    observe streamed --metrics cache-residency
    shows '.culprits.streamed | .revisits and (.source | startswith("observed.c:"))'
    carm 0 report --format json
    json_is '.points[] | select(.name == "streamed") | .residency.l1 < 0.02' true
}

# Threads see each other's stores only if both run during a window, which a busy machine can prevent.
observe_until_shared() {
    for _ in {1..10}; do
        function=count observe "$1"
        [[ $(jq '.flow.shared_stores > 0' <<<"$evidence") == false ]] || return 0
    done
}

@test "threads that write one word, one line or two lines are told apart" {
    (($(nproc) > 1)) || skip "it needs two CPUs"
    observe_until_shared one_word
    shows '.flow | .shared_stores > 0 and .same_byte_stores == .shared_stores'
    observe_until_shared one_line
    shows '.flow | .shared_stores > 0 and .same_byte_stores == null'
    function=count observe two_lines
    shows '.windows > 0 and .flow.shared_stores == null'
}

@test "with roofs that lack the rates, a loop still has its cause, and the report says what is missing" {
    store_roofs
    # At 1 GHz, a typical core's chain fills the time of any real one.
    sed -i 's/"num_threads":1/&,"frequency_hz":1e9/' data/carm/test/benchmarks.jsonl
    observe recurrence
    carm 0 report --format json
    json_is '.points[] | select(.name == "recurrence") | .findings[0] | [.cause, .speedup > 1.5, (.remedy | test("ectoris"))]' \
        '["dependency",true,false]'
    json_is '.rates_note | contains("carm benchmark")' true
}

@test "uneven ranks are an imbalance of 1.5x, whose wait is in its MPI call and apart from MPI's start" {
    needs_engine
    needs_program mpirun.openmpi
    profile --aggregation function -- mpirun.openmpi -np 2 "$PROGRAMS/uneven_ranks" uneven
    equal "$status" 0
    holds '[point("MPI_Allreduce", "(MPI start and end)") | .time_parts_s.waiting > 0] == [true, true]'
    carm 0 report --format json
    json_is '.points[] | select(.name == "compute") | .findings[] | select(.cause == "imbalance") |
        [.speedup, (.evidence | endswith("The others wait in MPI_Allreduce."))]' '[1.5,true]'
    json_is '.mpi | [.ranks, .slowest_rank, .calls[0].name, .calls[0].most_rank, .start_seconds > 0, .load_balance < 1]' \
        '[2,1,"MPI_Allreduce",0,true,true]'
}
