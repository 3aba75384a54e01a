#include "preload/engine/x86_64/cost.h"

#include <sys/param.h>

/* clang-format off */
#define ONE(name, shape, precision, flops, unit) \
    [ZYDIS_MNEMONIC_##name] = { shape, PRECISION_##precision, flops, UNIT_##unit }
#define SINGLE(stem, ...) ONE(stem##PS, PACKED, F32, __VA_ARGS__), ONE(stem##SS, SCALAR, F32, __VA_ARGS__)
#define DOUBLE(stem, ...) ONE(stem##PD, PACKED, F64, __VA_ARGS__), ONE(stem##SD, SCALAR, F64, __VA_ARGS__)
#define HALF(stem, ...) ONE(stem##PH, PACKED, F16, __VA_ARGS__), ONE(stem##SH, SCALAR, F16, __VA_ARGS__)
#define BOTH(stem, ...) SINGLE(stem, __VA_ARGS__), DOUBLE(stem, __VA_ARGS__)
#define PACKED_ONLY(stem, ...) \
    ONE(stem##PS, PACKED, F32, __VA_ARGS__), ONE(stem##PD, PACKED, F64, __VA_ARGS__)

#define BASIC(stem, unit) BOTH(stem, 1, unit), BOTH(V##stem, 1, unit), HALF(V##stem, 1, unit)
#define ACROSS_LANES(stem, ...) PACKED_ONLY(stem, __VA_ARGS__), PACKED_ONLY(V##stem, __VA_ARGS__)
#define ESTIMATE(stem) \
    SINGLE(stem, 1, MULTIPLY), SINGLE(V##stem, 1, MULTIPLY), HALF(V##stem, 1, MULTIPLY), \
    BOTH(V##stem##14, 1, MULTIPLY), BOTH(V##stem##28, 1, MULTIPLY)
/* The form without digits is AMD's four-operand one. */
#define FUSED(stem) \
    BOTH(stem, 2, FMA), BOTH(stem##132, 2, FMA), BOTH(stem##213, 2, FMA), BOTH(stem##231, 2, FMA), \
    HALF(stem##132, 2, FMA), HALF(stem##213, 2, FMA), HALF(stem##231, 2, FMA)
#define ALTERNATING_ORDER(stem) PACKED_ONLY(stem, 2, FMA), ONE(stem##PH, PACKED, F16, 2, FMA)
#define FUSED_ALTERNATING(stem) \
    PACKED_ONLY(stem, 2, FMA), \
    ALTERNATING_ORDER(stem##132), ALTERNATING_ORDER(stem##213), ALTERNATING_ORDER(stem##231)
/* A complex number takes two lanes; a scalar form works on one such number. */
#define COMPLEX(stem, flops) \
    ONE(stem##PH, PACKED, F16, (flops) / 2, FMA), ONE(stem##SH, SCALAR, F16, flops, FMA)
#define STACK(name) [ZYDIS_MNEMONIC_##name] = { X87, 0, 1, UNIT_ADD }
#define STACK_FORMS(stem) STACK(F##stem), STACK(F##stem##P), STACK(FI##stem)

static const struct arithmetic arithmetic[ZYDIS_MNEMONIC_MAX_VALUE + 1] = {
    BASIC(ADD, ADD), BASIC(SUB, ADD), BASIC(MIN, ADD), BASIC(MAX, ADD),
    BASIC(MUL, MULTIPLY), BASIC(DIV, DIVIDE), BASIC(SQRT, ROOT),
    BOTH(VRANGE, 1, ADD), ESTIMATE(RCP), ESTIMATE(RSQRT),
    ACROSS_LANES(ADDSUB, 1, ADD), ACROSS_LANES(HADD, 1, ADD), ACROSS_LANES(HSUB, 1, ADD),
    ACROSS_LANES(DP, 2, FMA),
    FUSED(VFMADD), FUSED(VFMSUB), FUSED(VFNMADD), FUSED(VFNMSUB),
    FUSED_ALTERNATING(VFMADDSUB), FUSED_ALTERNATING(VFMSUBADD),
    SINGLE(V4FMADD, 8, FMA), SINGLE(V4FNMADD, 8, FMA), ONE(VDPBF16PS, PACKED, F16, 2, FMA),
    COMPLEX(VFMULC, 6), COMPLEX(VFCMULC, 6), COMPLEX(VFMADDC, 8), COMPLEX(VFCMADDC, 8),
    STACK_FORMS(ADD), STACK_FORMS(SUB), STACK_FORMS(SUBR), STACK_FORMS(MUL), STACK_FORMS(DIV),
    STACK_FORMS(DIVR), STACK(FSQRT),
};
/* clang-format on */

const struct arithmetic *cost_arithmetic_of(const ZydisDecodedInstruction *decoded)
{
    return &arithmetic[decoded->mnemonic];
}

/* SSE instructions have no length field. */
static unsigned vector_bits(const ZydisDecodedInstruction *decoded)
{
    return decoded->avx.vector_length ? decoded->avx.vector_length : 128;
}

enum width cost_arithmetic_width(const ZydisDecodedInstruction *decoded)
{
    if (arithmetic[decoded->mnemonic].shape == SCALAR)
        return WIDTH_SCALAR;
    switch (vector_bits(decoded)) {
    case 128:
        return WIDTH_128;
    case 256:
        return WIDTH_256;
    default:
        return WIDTH_512;
    }
}

static void add_flops(struct cost *cost, const ZydisDecodedInstruction *decoded,
                      const struct arithmetic *kind)
{
    enum width width = cost_arithmetic_width(decoded);
    unsigned lanes = width_bits(kind->precision, width) / lane_bits(kind->precision);

    cost->events[COST_FLOPS(kind->precision, width)] += lanes * kind->flops_per_lane;
    if (kind->flops_per_lane > 1)
        cost->events[COST_FUSED_FLOPS] += lanes * kind->flops_per_lane;
}

bool cost_only_names_an_address(const ZydisDecodedInstruction *decoded)
{
    switch (decoded->meta.category) {
    case ZYDIS_CATEGORY_NOP:
    case ZYDIS_CATEGORY_WIDENOP:
    case ZYDIS_CATEGORY_PREFETCH:
    case ZYDIS_CATEGORY_PREFETCHWT1:
    case ZYDIS_CATEGORY_CLFLUSHOPT:
    case ZYDIS_CATEGORY_CLWB:
    case ZYDIS_CATEGORY_CLDEMOTE:
    case ZYDIS_CATEGORY_MPX:
        return true;
    default:
        return decoded->mnemonic == ZYDIS_MNEMONIC_CLFLUSH ||
               decoded->meta.isa_set == ZYDIS_ISA_SET_AVX512PF_512;
    }
}

/* A gather or scatter has as many elements as its wider side fits in the vector. The last bit of
 * its opcode selects 64-bit indices. */
unsigned cost_gather_count(const ZydisDecodedInstruction *decoded, unsigned element_bits)
{
    return vector_bits(decoded) / MAX(element_bits, decoded->opcode & 1 ? 64U : 32U);
}

static void add_bytes(struct cost *cost, const struct decoded_instruction *instruction)
{
    for (size_t i = 0; i < instruction->decoded.operand_count; i++) {
        const ZydisDecodedOperand *operand = &instruction->operands[i];
        unsigned bytes = operand->size / 8;

        if (operand->type != ZYDIS_OPERAND_TYPE_MEMORY)
            continue;
        if (operand->mem.type == ZYDIS_MEMOP_TYPE_VSIB)
            bytes *= cost_gather_count(&instruction->decoded, operand->size);
        else if (operand->mem.type != ZYDIS_MEMOP_TYPE_MEM)
            continue;
        if (operand->actions & ZYDIS_OPERAND_ACTION_MASK_READ)
            cost->events[COST_BYTES_LOADED] += bytes;
        if (operand->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE)
            cost->events[COST_BYTES_STORED] += bytes;
    }
}

/* A tile's shape is set at run time. This names the exceptions, so that it also holds for the tile
 * instructions that only a newer decoder knows, such as TDPFP16PS. */
static bool works_on_tiles(const ZydisDecodedInstruction *decoded)
{
    switch (decoded->mnemonic) {
    case ZYDIS_MNEMONIC_LDTILECFG:
    case ZYDIS_MNEMONIC_STTILECFG:
    case ZYDIS_MNEMONIC_TILERELEASE:
    case ZYDIS_MNEMONIC_TILEZERO:
        return false;
    default:
        return decoded->meta.category == ZYDIS_CATEGORY_AMX_TILE &&
               decoded->meta.isa_ext != ZYDIS_ISA_EXT_AMX_INT8;
    }
}

void cost_add_instruction(struct cost *cost, const struct decoded_instruction *instruction)
{
    const struct arithmetic *kind = &arithmetic[instruction->decoded.mnemonic];

    if (works_on_tiles(&instruction->decoded)) {
        cost->events[COST_UNPRICED]++;
        return;
    }
    if (kind->shape == X87)
        cost->events[COST_FLOPS_X87] += kind->flops_per_lane;
    else if (kind->shape != NOT_ARITHMETIC)
        add_flops(cost, &instruction->decoded, kind);
    if (!cost_only_names_an_address(&instruction->decoded))
        add_bytes(cost, instruction);
}
