/* Prices instructions that the assembler encoded and nothing runs, so any x86-64 CPU will do. */
#include "preload/engine/x86_64/cost.h"
#include "test/unit/unit.h"

#include <string.h>

#define F16(width) COST_FLOPS(PRECISION_F16, WIDTH_##width)
#define F32(width) COST_FLOPS(PRECISION_F32, WIDTH_##width)
#define F64(width) COST_FLOPS(PRECISION_F64, WIDTH_##width)
#define NONE F64(SCALAR)

/* Evaluates to the address of the instruction's bytes. */
#define ASSEMBLED(text)                                                                            \
    ({                                                                                             \
        uintptr_t address;                                                                         \
        __asm__(".pushsection .rodata\n1:" text "\n.skip 15\n.popsection\nlea 1b(%%rip), %0"       \
                : "=r"(address));                                                                  \
        address;                                                                                   \
    })

#define EXPECT(text, ...) expect_cost(text, ASSEMBLED(text), __VA_ARGS__)

static struct decoded_instruction decoded(uintptr_t address)
{
    struct decoded_instruction instruction;

    decode(address, address + 15, &instruction);
    return instruction;
}

static void expect_cost(const char *text, uintptr_t address, int event, uint16_t count,
                        uint16_t loaded, uint16_t stored)
{
    struct decoded_instruction instruction = decoded(address);
    struct cost cost = { 0 }, expected = { 0 };

    assert_int_equal(instruction.flow, FLOW_NEXT);
    cost_add_instruction(&cost, &instruction);
    expected.events[event] = count;
    expected.events[COST_BYTES_LOADED] = loaded;
    expected.events[COST_BYTES_STORED] = stored;
    if (strstr(text, "fm") || strstr(text, "fnm") || strstr(text, "vdp"))
        expected.events[COST_FUSED_FLOPS] = count;
    for (int i = 0; i < COST_EVENT_COUNT; i++) {
        if (cost.events[i] != expected.events[i])
            fail_msg("%s: event %d is %d, not %d", text, i, cost.events[i], expected.events[i]);
    }
}

TEST(avx512_arithmetic_counts_every_lane)
{
    EXPECT("vaddpd %%zmm1, %%zmm2, %%zmm3", F64(512), 8, 0, 0);
    EXPECT("vmulps (%%rax), %%zmm2, %%zmm3", F32(512), 16, 64, 0);
    EXPECT("vfmadd231pd (%%rax), %%zmm2, %%zmm3", F64(512), 16, 64, 0);
    EXPECT("vfmaddsub132ps %%zmm1, %%zmm2, %%zmm3", F32(512), 32, 0, 0);
    EXPECT("vfnmsub213pd %%ymm17, %%ymm18, %%ymm19", F64(256), 8, 0, 0);
    EXPECT("vsqrtps %%xmm20, %%xmm21", F32(128), 4, 0, 0);
    EXPECT("vrsqrt14pd %%zmm1, %%zmm2", F64(512), 8, 0, 0);
    EXPECT("vrangeps $0, %%zmm1, %%zmm2, %%zmm3", F32(512), 16, 0, 0);
    EXPECT("vrcp14sd %%xmm1, %%xmm2, %%xmm3", F64(SCALAR), 1, 0, 0);
}

TEST(masks_broadcasts_and_rounding_do_not_change_the_lanes)
{
    EXPECT("vaddpd %%zmm1, %%zmm2, %%zmm3%{%%k1%}%{z%}", F64(512), 8, 0, 0);
    EXPECT("vmulpd (%%rax)%{1to8%}, %%zmm2, %%zmm3", F64(512), 8, 8, 0);
    EXPECT("vmulps (%%rax)%{1to8%}, %%ymm2, %%ymm3", F32(256), 8, 4, 0);
    EXPECT("vaddpd %{rn-sae%}, %%zmm1, %%zmm2, %%zmm3", F64(512), 8, 0, 0);
    EXPECT("vmaxps %{sae%}, %%zmm1, %%zmm2, %%zmm3", F32(512), 16, 0, 0);
    EXPECT("vdivsd %{ru-sae%}, %%xmm1, %%xmm2, %%xmm3", F64(SCALAR), 1, 0, 0);
}

TEST(a_masked_store_is_a_store_alone)
{
    EXPECT("vmovupd %%zmm1, (%%rax)%{%%k1%}", NONE, 0, 0, 64);
    EXPECT("vmovupd (%%rax), %%zmm1%{%%k1%}", NONE, 0, 64, 0);
    EXPECT("vmovsd %%xmm1, (%%rax)%{%%k1%}", NONE, 0, 0, 8);
    EXPECT("vcompresspd %%zmm1, (%%rax)%{%%k1%}", NONE, 0, 0, 64);
    EXPECT("vpmovqd %%zmm1, (%%rax)", NONE, 0, 0, 32);
    EXPECT("vmaskmovpd %%ymm1, %%ymm2, (%%rax)", NONE, 0, 0, 32);
    EXPECT("kmovw (%%rax), %%k1", NONE, 0, 2, 0);
}

TEST(gathers_and_scatters_move_each_element)
{
    EXPECT("vgatherdpd (%%rax,%%ymm1,8), %%zmm2%{%%k1%}", NONE, 0, 8 * 8, 0);
    EXPECT("vgatherdps (%%rax,%%zmm1,4), %%zmm2%{%%k1%}", NONE, 0, 16 * 4, 0);
    EXPECT("vgatherqps (%%rax,%%zmm1,4), %%ymm2%{%%k1%}", NONE, 0, 8 * 4, 0);
    EXPECT("vpgatherqd %%xmm3, (%%rax,%%xmm1,4), %%xmm2", NONE, 0, 2 * 4, 0);
    EXPECT("vpgatherdq %%ymm3, (%%rax,%%xmm1,8), %%ymm2", NONE, 0, 4 * 8, 0);
    EXPECT("vscatterqpd %%zmm2, (%%rax,%%zmm1,8)%{%%k1%}", NONE, 0, 0, 8 * 8);
    EXPECT("vpscatterdd %%ymm2, (%%rax,%%ymm1,4)%{%%k1%}", NONE, 0, 0, 8 * 4);
    EXPECT("vgatherpf0dpd (%%rax,%%ymm1,8)%{%%k1%}", NONE, 0, 0, 0);
}

TEST(half_precision_counts_and_tiles_are_unpriced)
{
    EXPECT("vaddph %%zmm1, %%zmm2, %%zmm3", F16(512), 32, 0, 0);
    EXPECT("vfmadd231sh (%%rax), %%xmm2, %%xmm3", F16(SCALAR), 2, 2, 0);
    EXPECT("vfmaddcph %%zmm1, %%zmm2, %%zmm3", F16(512), 16 * 8, 0, 0);
    EXPECT("vdpbf16ps %%zmm1, %%zmm2, %%zmm3", F16(512), 32 * 2, 0, 0);
    EXPECT("tdpbf16ps %%tmm1, %%tmm2, %%tmm3", COST_UNPRICED, 1, 0, 0);
    EXPECT("tileloadd (%%rax,%%rbx), %%tmm1", COST_UNPRICED, 1, 0, 0);
    EXPECT("tileloaddt1 (%%rax,%%rbx), %%tmm1", COST_UNPRICED, 1, 0, 0);
    EXPECT("tilestored %%tmm1, (%%rax,%%rbx)", COST_UNPRICED, 1, 0, 0);
    EXPECT("tdpbssd %%tmm1, %%tmm2, %%tmm3", NONE, 0, 0, 0);
    EXPECT("tilezero %%tmm1", NONE, 0, 0, 0);
    EXPECT("ldtilecfg (%%rax)", NONE, 0, 64, 0);
}

TEST(newer_tile_arithmetic_never_passes_for_free)
{
    struct decoded_instruction half = decoded(ASSEMBLED(".byte 0xc4, 0xe2, 0x73, 0x5c, 0xda"));
    struct decoded_instruction unlisted = decoded(ASSEMBLED("tdpbf16ps %%tmm1, %%tmm2, %%tmm3"));
    struct cost cost = { 0 };

    /* As a newer decoder gives one: in the same category, with a mnemonic that we do not list. */
    unlisted.decoded.mnemonic = ZYDIS_MNEMONIC_INVALID;
    cost_add_instruction(&cost, &unlisted);
    assert_int_equal(cost.events[COST_UNPRICED], 1);
    /* Zydis 4.0 does not know TDPFP16PS, which then runs natively and is flagged for that. */
    if (half.flow == FLOW_UNSUPPORTED)
        return;
    cost_add_instruction(&cost, &half);
    assert_int_equal(cost.events[COST_UNPRICED], 2);
}

TEST(older_vector_forms)
{
    EXPECT("haddpd %%xmm1, %%xmm2", F64(128), 2, 0, 0);
    EXPECT("vaddsubps %%ymm1, %%ymm2, %%ymm3", F32(256), 8, 0, 0);
    EXPECT("vfmaddpd %%ymm1, %%ymm2, %%ymm3, %%ymm4", F64(256), 8, 0, 0);
    EXPECT("rcpss (%%rax), %%xmm2", F32(SCALAR), 1, 4, 0);
    EXPECT("fidivrl (%%rax)", COST_FLOPS_X87, 1, 4, 0);
}

TEST(what_is_not_arithmetic_is_no_flop)
{
    EXPECT("vpaddq %%zmm1, %%zmm2, %%zmm3", NONE, 0, 0, 0);
    EXPECT("vcmppd $1, %%zmm1, %%zmm2, %%k1", NONE, 0, 0, 0);
    EXPECT("vcvtpd2ps (%%rax), %%ymm1", NONE, 0, 64, 0);
    EXPECT("vrndscalepd $0, %%zmm1, %%zmm2", NONE, 0, 0, 0);
    EXPECT("vxorpd %%zmm1, %%zmm2, %%zmm3", NONE, 0, 0, 0);
    EXPECT("lock xadd %%eax, (%%rbx)", NONE, 0, 4, 4);
    EXPECT("prefetchw (%%rax)", NONE, 0, 0, 0);
}

TEST(what_cannot_be_moved_is_unsupported)
{
    assert_int_equal(decoded(ASSEMBLED("xbegin 1b")).flow, FLOW_UNSUPPORTED);
    assert_int_equal(decoded(ASSEMBLED("lretq")).flow, FLOW_UNSUPPORTED);
    assert_int_equal(decoded(ASSEMBLED("iretq")).flow, FLOW_UNSUPPORTED);
    assert_int_equal(decoded(ASSEMBLED("int $0x80")).flow, FLOW_UNSUPPORTED);
    assert_int_equal(decoded(ASSEMBLED("wrfsbase %%rax")).flow, FLOW_UNSUPPORTED);
    assert_int_equal(decoded(ASSEMBLED("addr32 rep movsb")).flow, FLOW_UNSUPPORTED);
    /* The call to __tls_get_addr, and one that the linker has relaxed. */
    assert_int_equal(decoded(ASSEMBLED(".byte 0x66, 0x66, 0x48; call 1b")).flow, FLOW_CALL);
    assert_int_equal(decoded(ASSEMBLED(".byte 0x67; call 1b")).flow, FLOW_CALL);
    assert_int_equal(decoded(ASSEMBLED("kortestw %%k1, %%k1")).flow, FLOW_NEXT);
}

static int load_decoder(void **state)
{
    (void)state;
    return decoder_load();
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(avx512_arithmetic_counts_every_lane),
        cmocka_unit_test(masks_broadcasts_and_rounding_do_not_change_the_lanes),
        cmocka_unit_test(a_masked_store_is_a_store_alone),
        cmocka_unit_test(gathers_and_scatters_move_each_element),
        cmocka_unit_test(half_precision_counts_and_tiles_are_unpriced),
        cmocka_unit_test(newer_tile_arithmetic_never_passes_for_free),
        cmocka_unit_test(older_vector_forms),
        cmocka_unit_test(what_is_not_arithmetic_is_no_flop),
        cmocka_unit_test(what_cannot_be_moved_is_unsupported),
    };

    return cmocka_run_group_tests(tests, load_decoder, NULL);
}
