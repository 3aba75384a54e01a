#!/usr/bin/env bats
# The counting engine's numbers, against arithmetic and against an independent oracle.
# shellcheck disable=SC2016,SC2154
load helpers

# kernel_counts NAME JSON: one pass of the kernel's body has these counts.
kernel_counts() {
    needs_engine
    for program in kernels kernels_fixed; do
        scenario "$program" "$1"
        equal "$(record ".points[0].counts | map_values(. / 100000)" | jq -cS .)" "$(jq -ncS "$2")"
        is_clean_run
    done
}

@test "an empty region counts nothing" {
    kernel_counts empty '{}'
    holds '.points[0] | .total_bytes == 0 and ([has("bandwidth", "arithmetic_intensity")] | any | not)'
}

@test "SSE" {
    kernel_counts sse '{flops_f64_scalar: 1, flops_f32_scalar: 1, flops_f64_128: 2, flops_f32_128: 4,
        bytes_loaded: (8 + 8 + 16), bytes_stored: 16}'
}

@test "AVX2, with FMA and a gather" {
    needs_cpu_flag avx2
    kernel_counts avx2 '{flops_f64_256: (4 * 2), flops_f32_scalar: 2, flops_f32_256: 8,
        fused_flops: (4 * 2 + 2), bytes_loaded: (32 + 32 + 8 + 4 * 8), bytes_stored: 32}'
}

@test "AVX-512, with a mask, a broadcast and a scatter" {
    needs_cpu_flag avx512f
    kernel_counts avx512 '{flops_f64_512: (8 * 2), flops_f32_512: 16, fused_flops: (8 * 2),
        bytes_loaded: (64 + 8), bytes_stored: (8 * 8 + 64)}'
}

@test "x87" {
    kernel_counts x87 '{flops_x87: 2, bytes_loaded: (8 + 4), bytes_stored: 10}'
}

@test "addresses, prefetches and flushes move no bytes" {
    kernel_counts no_traffic '{}'
}

@test "calls, returns and pushes move bytes" {
    kernel_counts stack '{bytes_loaded: (3 * 16 + 3 * 8), bytes_stored: (3 * 16 + 4 * 8)}'
}

@test "string instructions count as often as they repeat" {
    kernel_counts strings '{bytes_loaded: (10 * 8 + 1), bytes_stored: (10 * 8)}'
}

@test "each path through a loop counts its own work" {
    kernel_counts branches '{flops_f64_scalar: (1 / 2 + 3), bytes_loaded: (4 / 4)}'
}

@test "a hot loop counts on and off its usual path" {
    kernel_counts hot_loop '{flops_f64_scalar: (64 / 8), flops_f32_scalar: (64 / 2),
        bytes_loaded: (64 / 8 * 8), bytes_stored: (64 * 4)}'
}

@test "a side trace counts the way to it, and keeps the flags and the registers" {
    kernel_counts side_traces '{flops_f64_scalar: 32, flops_f32_scalar: (32 / 2), bytes_loaded: (32 / 2)}'
}

@test "the flags and the red zone survive" {
    kernel_counts live_state '{bytes_loaded: (3 + 8 + 8), bytes_stored: (8 + 8)}'
}

@test "a function may return elsewhere, with a result in the flags" {
    kernel_counts changed_returns '{flops_f64_scalar: (3 / 16),
        bytes_loaded: (2 * 8 + 8 + 8), bytes_stored: (3 * 8 + 2 * 8 + 3 * 8)}'
}

@test "jumps through a register keep it, whichever way they go" {
    kernel_counts dispatches '{flops_f64_scalar: (3 / 2)}'
}

@test "calls through slots follow a changed target, and keep the flags that it reads" {
    kernel_counts slots '{flops_f64_scalar: (1 / 16), flops_f32_scalar: (1 + 1 / 16),
        bytes_loaded: (3 * 16), bytes_stored: (2 * 8 + 3 * 8)}'
}

@test "alignment checking trips neither the engine nor the timer" {
    kernel_counts alignment_check '{flops_f64_scalar: 1, bytes_loaded: (2 * 12), bytes_stored: (2 * 12)}'
}

@test "operands out of the cache's reach" {
    needs_engine
    scenario code_changes far_data
    flops_are a 3
}

agrees_with_oracle() {
    needs_engine
    export LD_BIND_NOW=1
    for program in compiled_O0 compiled_O2 compiled_native; do
        LD_PRELOAD=$PROGRAMS/oracle.so "$PROGRAMS/$program" "$1"
        objdump -D -z -b binary -m i386:x86-64 -M intel --no-show-raw-insn oracle.bin >oracle.txt
        expected=$(awk -f "$BATS_TEST_DIRNAME/oracle.awk" oracle.counts oracle.txt)
        scenario "$program" "$1"
        equal "$(record '.points[0] | "\(.total_flops) \(.counts.bytes_loaded) \(.counts.bytes_stored)"')" \
            "$expected"
        holds '.points[0].total_flops > 500'
        # Single-stepping is too slow for code to become hot, so that is compared with a multiple.
        scenario "$program" "$1" 25000
        equal "$(record '.points[0] | [.total_flops, .counts.bytes_loaded, .counts.bytes_stored] |
            map(. / 25000 | tostring) | join(" ")')" "$expected"
    done
}

@test "compiled loops agree with single-stepping" {
    agrees_with_oracle loops
}

@test "the math library agrees with single-stepping" {
    agrees_with_oracle math_library
}

@test "recursion and libc agree with single-stepping" {
    agrees_with_oracle calls
}

@test "OpenBLAS dgemm is within 1% of 2n^3" {
    needs_engine
    profile -- "$EXAMPLES/dgemm" 1000
    holds '(point("dgemm").total_flops / 2e9 - 1 | fabs) < 0.01'
    is_clean_run
}

@test "the small examples do the work that they claim" {
    needs_engine
    profile -- "$EXAMPLES/triad" 10000 100
    holds 'point("triad") | .total_flops == 2e6 and (.total_bytes / 24e6 - 1 | fabs) < 0.01'
    profile -- "$EXAMPLES/stencil" 100 10
    flops_are stencil $((4 * 100 * 100 * 10))
    profile -- "$EXAMPLES/dot" 10000 100
    holds 'point("dot") | .total_flops == 2e6 and (.total_bytes / 16e6 - 1 | fabs) < 0.01'
}

@test "a wait at an OpenMP barrier changes the bytes by under 2%" {
    needs_engine
    export OMP_WAIT_POLICY=active
    scenario openmp barrier 0
    bytes=$(record 'point("a").total_bytes')
    scenario openmp barrier 500
    holds "point(\"a\") | .runtime_s >= 0.5 and (.total_bytes / $bytes - 1 | fabs) < 0.02"
    holds "point(\"a\").total_bytes >= 2 * 100000 * 8"
}

@test "OpenMP tasks count, though the library runs them at a barrier" {
    needs_engine
    scenario openmp tasks
    flops_are a 100000
}
