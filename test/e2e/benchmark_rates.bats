#!/usr/bin/env bats
# carm benchmark's rates: when they are measured, which there are, and what each is the time of.
# shellcheck disable=SC2016,SC2154
# bats file_tags=timed
load helpers
load benchmark

QUICK=(--test arithmetic --instruction add --data-type f64 --threads 1 --rates yes)

# rates FILTER: applies it to the rates' values by name.
rates() {
    records "map(.machine_rates // empty) | last | map_values(.value) | $1"
}

# with_steady_trials COMMAND [OPTION...]: a trial is then one pass, and takes 1 ms.
with_steady_trials() {
    filter_answers "$EVERY_TRIAL_TAKES_1_MS"
    measures "${QUICK[@]}" --sim-cmd "./filtered $1 {binary}" "${@:2}"
}

@test "a roofline test measures them, unless it is of one roof or of some levels" {
    measures --data-type f64 --instruction add
    equal "$(records 'map(select(.machine_rates)) | length')" 1
    [[ $output == *"One core's memory"*Latency*DRAM* ]]
    for narrowing in "--isa $(scalar_isa)" "--mem-target L1" "--test arithmetic" "--rates no"; do
        rm "$BENCHMARKS"
        # shellcheck disable=SC2086
        measures --data-type f64 --instruction add $narrowing
        equal "$(records 'map(select(.machine_rates)) | length')" 0
        [[ $output != *"One core"* ]]
    done
}

@test "x86 has each rate, in the widths and levels that the machine has" {
    needs_cpu_flag avx2
    with_steady_trials env
    # 6 levels' rates x 4, 9 by width x 3, 15 latencies, 15 others. One CPU has no shared line.
    equal "$(rates 'keys | map(select(test("512|capacity") | not)) | length')" 81
    equal "$(rates 'has("shared_line") or has("associativity.L1")')" false
    equal "$(rates 'has("fma.512")')" "$(grep -qw avx512f /proc/cpuinfo && echo true || echo false)"
}

@test "a rate counts the operations that its loop has" {
    needs_cpu_flag avx2
    with_steady_trials env --keep-artifacts
    # instructions_in RATE PATTERN: those of its kernel's inner loop that match.
    instructions_in() {
        awk -v title="/* $1 */" '$0 == title { found = 1 } found && /^2:/ { inside = 1; next }
            inside && /^\t[a-z]/ { print } inside && /jnz 2b/ { exit }' tmp/carm-benchmark-*/kernels.s |
            grep -cE "$2"
    }
    for counted in instruction:. integer_op:add taken_branch:jnz divide.f64.256:vdivpd \
        latency.square_root.f32:sqrtss latency.convert:cvt latency.fp_store_to_load:'xmm0$'; do
        # A pass has 256 blocks.
        equal "$(rates "1e-3 / .\"${counted%:*}\" / 256 | round")" \
            "$(instructions_in "${counted%:*}" "${counted#*:}")"
    done
    # DRAM's data is 512 KiB, or 8192 lines.
    equal "$(rates '[."line_read.DRAM", ."line_write.DRAM", .line_streamed] | map(1e-3 / . | round)')" \
        '[8192,8192,8192]'
}

@test "two cores give the costs of a shared line, and the system gives the ways of a cache" {
    (($(lscpu --parse=core | grep -v '^#' | sort -u | wc -l) >= 2 && $(nproc) == $(nproc --all))) ||
        skip "it needs two cores, and all CPUs"
    [[ $(cat /sys/fs/cgroup/cpu.max 2>/dev/null || echo max) == max* ]] || skip "a quota limits the CPUs"
    ways=/sys/devices/system/cpu/cpu0/cache/index0/ways_of_associativity
    [[ -r $ways ]] || skip "the system does not report its caches"
    run -0 "$CARM" benchmark --name test --test-time 0.001 --output-fmt jsonl --isa "$(scalar_isa)" \
        "${QUICK[@]}"
    equal "$(rates '.shared_line > 0 and .shared_store > 0')" true
    equal "$(rates '."associativity.L1"')" "$(cat $ways)"
}

@test "a CPU without AVX has the rates of SSE" {
    needs_x86
    needs_program qemu-x86_64
    with_steady_trials "qemu-x86_64 -cpu Nehalem"
    equal "$(rates 'keys | map(select(test("256|512|fma|gather")))')" '[]'
    equal "$(rates '[has("divide.f64.128", "shuffle", "line_streamed", "line_read.L2")] | all')" true
}

@test "Arm has those of NEON, and RISC-V those that need no pattern of their own" {
    for tool in {aarch64,riscv64}-linux-gnu-gcc qemu-{aarch64,riscv64}; do
        needs_program "$tool"
    done
    with_steady_trials "qemu-aarch64 -cpu max" --compiler aarch64-linux-gnu-gcc
    # As on x86, less 9 of 256 bits, the gather and the streaming stores.
    equal "$(rates 'keys | map(select(test("capacity") | not)) | length')" 70
    with_steady_trials "qemu-riscv64 -cpu rv64" --compiler riscv64-linux-gnu-gcc
    equal "$(rates '[has("fma.scalar", "load_latency.DRAM", "line_read.L1", "cycle")]')" \
        '[true,true,true,false]'
}
