/* A form that is kept must say of each instruction that shares it what the decoder would. */
#include "preload/engine/x86_64/instruction.h"
#include "test/unit/unit.h"

#include <link.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

/* Every byte is taken for a start, which also gives instructions that no compiler writes. Returns
 * how many forms were kept ones. */
static size_t compare_with_decoder(const uint8_t *code, size_t size)
{
    uintptr_t limit = (uintptr_t)code + size;
    size_t kept = 0;

    for (uintptr_t pc = (uintptr_t)code; pc < limit; pc++) {
        struct decoded_instruction instruction;
        struct form read, decoded;

        kept += forms_read_kept(pc, limit, &read);
        forms_read(pc, limit, &read);
        decode(pc, limit, &instruction);
        form_make(&instruction, &decoded);
        decoded.is_kept = read.is_kept;
        assert_memory_equal(&read, &decoded, sizeof(read));
    }
    return kept;
}

static int compare_in_libc(struct dl_phdr_info *info, size_t size, void *count)
{
    enum { BYTES_COMPARED = 300000 };

    (void)size;
    for (size_t i = 0; i < info->dlpi_phnum && strstr(info->dlpi_name, "/libc.so"); i++) {
        const ElfW(Phdr) *segment = &info->dlpi_phdr[i];
        size_t bytes = MIN(segment->p_filesz, BYTES_COMPARED);

        /* Its vector code comes last. */
        if (segment->p_type == PT_LOAD && (segment->p_flags & PF_X))
            *(size_t *)count += compare_with_decoder(
                (const uint8_t *)(info->dlpi_addr + segment->p_vaddr + segment->p_filesz - bytes),
                bytes);
    }
    return 0;
}

TEST(forms_of_real_code_are_the_decoders)
{
    size_t kept = 0;

    dl_iterate_phdr(compare_in_libc, &kept);
    assert_true(kept > 100000);
}

/* There are more of these than there is room for. */
TEST(forms_of_random_bytes_are_the_decoders)
{
    static uint8_t bytes[600000];
    unsigned short seed[3] = { 1, 2, 3 };

    for (size_t i = 0; i < sizeof(bytes); i++)
        bytes[i] = (uint8_t)nrand48(seed);
    size_t kept = compare_with_decoder(bytes, sizeof(bytes));
    assert_true(kept > 100000 && kept < sizeof(bytes));
}

static struct instruction read_from(const uint8_t *bytes, size_t size)
{
    struct instruction instruction;

    instruction_read((uintptr_t)bytes, (uintptr_t)bytes + size, &instruction);
    return instruction;
}

TEST(instructions_of_one_form_keep_their_own_numbers)
{
    static const uint8_t ahead[] = { 0xe8, 0x10, 0, 0, 0 },
                         back[] = { 0xe8, 0xf0, 0xff, 0xff, 0xff };
    static const uint8_t near_load[] = { 0x48, 0x8b, 0x05, 1, 0, 0, 0 };
    static const uint8_t far_load[] = { 0x48, 0x8b, 0x05, 0, 0, 0, 0x80 };

    assert_int_equal(read_from(ahead, sizeof(ahead)).target, (uintptr_t)ahead + 5 + 16);
    assert_int_equal(read_from(back, sizeof(back)).target, (uintptr_t)back + 5 - 16);
    struct instruction load = read_from(near_load, sizeof(near_load));
    assert_int_equal(instruction_relative_address(&load), (uintptr_t)near_load + 7 + 1);
    load = read_from(far_load, sizeof(far_load));
    assert_int_equal(instruction_relative_address(&load), (uintptr_t)far_load + 7 - 0x80000000);
}

TEST(a_kept_form_does_not_reach_past_the_limit)
{
    static const uint8_t move[] = { 0xb8, 1, 2, 3, 4 };

    assert_int_equal(read_from(move, sizeof(move)).flow, FLOW_NEXT);
    assert_int_equal(read_from(move, sizeof(move) - 1).flow, FLOW_UNSUPPORTED);
    assert_int_equal(forms_skip_ordinary((uintptr_t)move, (uintptr_t)move + 5),
                     (uintptr_t)move + 5);
    assert_int_equal(forms_skip_ordinary((uintptr_t)move, (uintptr_t)move + 4), (uintptr_t)move);
}

/* mov 0x11223344(,%r9,8), %rax; then mov (%rbx), %rax, which the decoder has not seen. */
TEST(one_form_serves_every_address)
{
    static const uint8_t indexed[] = { 0x4a, 0x8b, 0x04, 0xcd, 0x44, 0x33, 0x22, 0x11 };
    static const uint8_t plain[] = { 0x4a, 0x8b, 0x03 };
    struct form form = read_from(indexed, sizeof(indexed)).form;

    assert_int_equal(form.length, 8);
    assert_int_equal(form.registers, 1 << 0 | 1 << 9);
    assert_true(forms_read_kept((uintptr_t)plain, (uintptr_t)plain + sizeof(plain), &form));
    assert_int_equal(form.length, 3);
    assert_int_equal(form.registers, 1 << 0 | 1 << 3);
    for (size_t size = 0; size < sizeof(indexed); size++)
        assert_false(forms_read_kept((uintptr_t)indexed, (uintptr_t)indexed + size, &form));
}

static int start(void **state)
{
    (void)state;
    return forms_start();
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(instructions_of_one_form_keep_their_own_numbers),
        cmocka_unit_test(a_kept_form_does_not_reach_past_the_limit),
        cmocka_unit_test(one_form_serves_every_address),
        cmocka_unit_test(forms_of_real_code_are_the_decoders),
        cmocka_unit_test(forms_of_random_bytes_are_the_decoders),
    };

    return cmocka_run_group_tests(tests, start, NULL);
}
