#!/usr/bin/env bats
# Each generated kernel executes the operations and bytes that its record claims.
# shellcheck disable=SC2016,SC2154
load helpers
load benchmark

ALL_OPERATIONS=(--instruction add mul div fma --num-ops 1024)
SMALL=(--keep-artifacts --output-fmt jsonl --mem-target L1 DRAM --mem-test-sizes 2KiB 4KiB)

# build_driver COMPILER [FLAG...]: also lists the calls, and the operations and bytes of each pass.
build_driver() {
    "$@" -O1 -I "$BATS_TEST_DIRNAME/../.." "$BATS_TEST_DIRNAME/programs/kernel_driver.c" \
        tmp/carm-benchmark-*/kernels.s -o driver
    records '.[] | .data_type as $type | (.points // [.])[] | [.kernel, .blocks_per_pass, $type,
        .num_ops // .operations_per_thread // 0, .bytes_per_thread // .working_set_bytes // 0] |
        join(" ")' | sort -u >claims
    cut -d ' ' -f 1,2 claims >calls
    [[ -s calls ]]
    rm -r tmp/carm-benchmark-* "$BENCHMARKS"
}

# The engine counts no integer or bf16 operations.
engine_agrees() {
    measures "${SMALL[@]}" "$@"
    build_driver gcc
    "$CARM" profile --backend dbi --machine-name test --app-name '' --aggregation region_merged \
        -- ./driver <calls 2>/dev/null
    diff <(awk '{ print $3 ~ /^f/ ? $4 : 0, $5 }' claims) <(record '.points |
        sort_by(.label | tonumber) | . as $p | range(0; length; 2) |
        "\($p[. + 1].total_flops - $p[.].total_flops) \($p[. + 1].total_bytes - $p[.].total_bytes)"')
}

# trace_agrees FAMILY CPU VECTOR_BYTES [OPTION...]
trace_agrees() {
    local tools=$1-linux-gnu qemu=("qemu-$1" -cpu "$2") one_at_a_time=-singlestep
    needs_program "$tools-gcc"
    needs_program "qemu-$1"
    if "qemu-$1" -h | grep -q one-insn-per-tb; then
        one_at_a_time=-one-insn-per-tb
    fi
    # With one block in a millisecond, FMA+add is faster than FMA, and so is recorded.
    filter_answers "$EVERY_TRIAL_TAKES_1_MS"
    measures "${SMALL[@]}" --compiler "$tools-gcc" --sim-cmd "./filtered ${qemu[*]} {binary}" "${@:4}" \
        --num-ops 1
    [[ $stderr != *lacks* ]]
    build_driver "$tools-gcc" -static
    "$tools-objdump" -d --no-show-raw-insn driver >listing
    "${qemu[@]}" "$one_at_a_time" -d exec,nochain -D log ./driver <calls
    awk -v family="$1" -v vector="$3" -f "$BATS_TEST_DIRNAME/trace_costs.awk" listing log >costs
    diff <(cut -d ' ' -f 4,5 claims) costs
}

@test "x86 kernels of every ISA and type that the CPU has: the counting engine agrees" {
    needs_engine
    engine_agrees "${ALL_OPERATIONS[@]}" --data-type f32 f64 i8 i16 i32 i64 \
        --ld-st-ratio 2:1 1:0 0:1 3:2
    (($(wc -l <calls) > 100))
}

@test "x86 mixed kernels: the counting engine agrees" {
    needs_engine
    engine_agrees --test mixed --ai-points 4 --arith-mem-ratio 5:2
}

@test "x86 integer kernels execute their operations under qemu" {
    needs_x86
    trace_agrees x86_64 max 0 --test arithmetic "${ALL_OPERATIONS[@]}" --data-type i8 i16 i32 i64
}

@test "AVX-512 kernels assemble, and a block has the operands that it is counted for" {
    needs_x86
    measures --dry-run --keep-artifacts --isa x86_avx512 "${ALL_OPERATIONS[@]}" --mem-target L1 \
        --data-type f32 f64 bf16 i8 i16 i32 i64
    gcc -c tmp/carm-benchmark-*/kernels.s -o kernels.o
    loop_of() {
        objdump -d --no-show-raw-insn kernels.o \
            --disassemble="$(awk -v title="$1" '$0 ~ title { print $1; exit }' <<<"$output")"
    }
    equal "$(loop_of 'f64 FMA$' | grep -c 'vfmadd231pd %zmm0,%zmm0,%zmm')" 64
    # 16 loads and 8 stores of 64 bytes, and each cursor steps over all 24.
    equal "$(loop_of 'f32 L1' | grep -cE 'vmovups %zmm2,.*\(%rbx\)')" 8
    equal "$(loop_of 'f32 L1' | grep -oE 'vmovups .*\(%r[ds]i\)' | sort -u | wc -l)" 16
}

@test "Arm scalar, NEON and SVE kernels under qemu" {
    trace_agrees aarch64 max,sve-default-vector-length=32 32 "${ALL_OPERATIONS[@]}" \
        --data-type f32 f64 bf16 i8 i16 i32 i64
    (($(wc -l <calls) > 100))
}

@test "Arm mixed kernels, and an SVE length that was asked for" {
    trace_agrees aarch64 max,sve-default-vector-length=64 64 --test mixed --ai-points 2 \
        --ai-range 0.1 2 --data-type f64 --ld-st-ratio 3:2
    measures --compiler aarch64-linux-gnu-gcc --sim-cmd 'qemu-aarch64 -cpu max {binary}' \
        --isa arm_sve --vector-length 128 --test arithmetic --data-type f64 --instruction add
    all_records arithmetic '.ops_per_instruction == 16'
}

@test "RISC-V scalar and RVV kernels under qemu" {
    trace_agrees riscv64 rv64,v=true,vlen=256,vext_spec=v1.0 32 "${ALL_OPERATIONS[@]}" \
        --data-type f32 f64 i8 i16 i32 i64
    (($(wc -l <calls) > 70))
}

@test "RISC-V mixed kernels with grouped registers" {
    trace_agrees riscv64 rv64,v=true,vlen=128,vext_spec=v1.0 16 --test mixed --ai-points 2 \
        --ai-range 0.1 2 --data-type f64 --vector-lmul 8 --ld-st-ratio 3:2
}

@test "an RVV length is used if the CPU has room for it, and refused if not" {
    needs_program riscv64-linux-gnu-gcc
    needs_program qemu-riscv64
    local cross=(--compiler riscv64-linux-gnu-gcc --isa riscv_rvv --test arithmetic --data-type f32
        --sim-cmd 'qemu-riscv64 -cpu rv64,v=true,vlen=256,vext_spec=v1.0 {binary}' --instruction add)
    refuses 1 "vectors of 32 bytes, not of 64" "${cross[@]}" --vector-length 64
    measures "${cross[@]}" --vector-length 16 --vector-lmul 2
    all_records arithmetic '.ops_per_instruction == 8'
}

@test "what the CPU lacks is skipped by name, or refused if it was asked for" {
    needs_x86
    needs_program qemu-x86_64
    local old=(--sim-cmd 'qemu-x86_64 -cpu Nehalem {binary}' --test arithmetic --data-type f64)
    refuses 1 "the CPU lacks x86_avx2" "${old[@]}" --isa x86_avx2
    measures "${old[@]}"
    says "skipping x86_sse f64 fma: the CPU lacks"
    equal "$(records 'map(.name) | sort')" '["x86_arith_add_f64_t1","x86_sse_arith_add_f64_t1"]'
}

@test "what the assembler lacks is skipped by name" {
    needs_x86
    cat >old-cc <<'SCRIPT'
#!/bin/sh
for word; do case $word in *.s) if grep -q divsd "$word"; then exit 1; fi ;; esac; done
exec gcc "$@"
SCRIPT
    chmod +x old-cc
    measures --compiler ./old-cc --isa x86 --test arithmetic --data-type f64 --instruction add div
    says "skipping x86 f64 div: the compiler's assembler lacks"
    equal "$(records 'map(.operation)')" '["add"]'
}

@test "what the ISA lacks is skipped by name" {
    needs_x86
    measures --isa x86_sse --data-type i8 bf16 --test arithmetic --instruction add mul
    says "skipping x86_sse bf16"
    says "skipping x86_sse i8 mul"
    rm "$BENCHMARKS"
    refuses 1 "nothing is left to measure" --isa x86_sse --data-type bf16
    refuses 1 "arm_neon is an ISA of Arm" --isa x86 arm_neon
    refuses 1 "no kernels for riscv_rvv_0_7_1" --isa riscv_rvv_0_7_1
}
