/* How the counts of a loop reach its lines. */
#include "test/unit/unit.h"

#include "common/base/array.h"
#include "common/listing/control_flow.h"
#include "common/listing/line_work.h"

TEST(an_instruction_has_the_flops_of_its_lanes_and_the_bytes_of_its_accesses)
{
    static const struct {
        const char *text;
        unsigned flops, bytes;
    } cases[] = {
        { "addsd  xmm0,QWORD PTR [rax]", 1, 8 },
        { "vfmadd231pd ymm0,ymm1,YMMWORD PTR [rsi+rax*1]", 8, 32 },
        { "vmulps zmm0,zmm1,DWORD BCST [rip+0xf10]        # 2010 <ymm_table>", 16, 4 },
        { "sqrtpd xmm1,xmm0", 2, 0 },
        { "fmul   TBYTE PTR [rsp]", 1, 10 },
        { "vmovupd YMMWORD PTR [rdi],ymm0", 0, 32 },
        { "lock add DWORD PTR [rdi],0x1", 0, 8 },
        { "cmp    BYTE PTR [rdi],0x0", 0, 1 },
        { "add    rax,0x8", 0, 0 },
        { "popcnt rax,rdx", 0, 0 },
        { "cs nop WORD PTR [rax+rax*1+0x0]", 0, 0 },
        { "call   QWORD PTR [rax]", 0, 16 },
        { "", 0, 0 },
    };

    for (size_t i = 0; i < ARRAY_LENGTH(cases); i++) {
        assert_int_equal(instruction_text_read(cases[i].text).flops, cases[i].flops);
        assert_int_equal(instruction_text_read(cases[i].text).bytes, cases[i].bytes);
    }
    assert_int_equal(instruction_text_read("jne    10a0 <main+0x40>").target, 0x10a0);
    assert_int_equal(instruction_text_read("jmp    eax").target, 0);
}

/* The sum of one line; it is apportioned if a part is. */
static struct line_work work_at(const struct line_works *works, const char *line)
{
    struct line_work sum = { 0 };

    for (size_t i = 0; i < works->count; i++) {
        if (strcmp(works->items[i].line, line) != 0)
            continue;
        sum.flops += works->items[i].flops;
        sum.bytes += works->items[i].bytes;
        sum.is_apportioned |= works->items[i].is_apportioned;
    }
    return sum;
}

TEST(nested_loops_without_branches_are_counted_by_line)
{
    struct disassembled code[] = {
        { 0x10, "xor    eax,eax", "a.c:1" },
        { 0x11, "mulsd  xmm0,QWORD PTR [rsi]", "a.c:2" },
        { 0x12, "addpd  xmm1,XMMWORD PTR [rdx]", "a.c:3" },
        { 0x13, "jne    11 <f+0x1>", "a.c:1" },
        { 0x14, "movsd  QWORD PTR [rdi],xmm1", "a.c:4" },
        { 0x15, "jne    10 <f>", "a.c:1" },
    };
    /* 1,000 inner iterations of 3 FLOPs and 24 bytes, in 10 outer ones. */
    const struct site_work sites[] = { { 0x10, 0x15, 0, 80, 10, 0, 80 },
                                       { 0x10, 0x13, 3000, 24000, 1000, 3000, 24000 } };
    struct line_works works = { 0 };

    assert_int_equal(line_works_add(&(struct disassembly){ code, ARRAY_LENGTH(code) }, sites, 2,
                                    &(struct hot_spots){ 0 }, &works),
                     0);
    assert_near(work_at(&works, "a.c:2").flops, 1000);
    assert_near(work_at(&works, "a.c:3").flops, 2000);
    assert_near(work_at(&works, "a.c:3").bytes, 16000);
    assert_near(work_at(&works, "a.c:4").bytes, 80);
    assert_false(work_at(&works, "a.c:2").is_apportioned ||
                 work_at(&works, "a.c:4").is_apportioned);
    line_works_clear(&works);
}

TEST(the_branches_of_a_loop_are_apportioned_by_their_samples_wherever_they_lie)
{
    struct disassembled code[] = {
        { 0x10, "je     15 <f+0x5>", "a.c:1" },
        { 0x11, "addsd  xmm0,xmm1", "a.c:2" },
        { 0x12, "nop", "a.c:2" },
        { 0x13, "jne    10 <f>", "a.c:1" },
        { 0x14, "ret", "a.c:4" },
        { 0x15, "divsd  xmm0,xmm1", "a.c:3" },
        { 0x16, "jmp    13 <f+0x3>", "a.c:3" },
    };
    struct hot_spot spots[] = { { 0x12, "a.c:2", 0.25, 0.25 }, { 0x16, "a.c:3", 0.75, 0.75 } };
    const struct site_work site = { 0x10, 0x13, 1000, 0, 1000, 1000, 0 };
    struct line_works works = { 0 };

    assert_int_equal(line_works_add(&(struct disassembly){ code, ARRAY_LENGTH(code) }, &site, 1,
                                    &(struct hot_spots){ spots, 2, .samples = 100000 }, &works),
                     0);
    assert_true(fabs(work_at(&works, "a.c:3").flops - 750) < 0.1);
    assert_near(work_at(&works, "a.c:2").flops + work_at(&works, "a.c:3").flops, 1000);
    assert_true(work_at(&works, "a.c:2").is_apportioned);
    line_works_clear(&works);
}

TEST(a_loop_holds_the_code_before_its_entry_and_the_cases_of_its_switch)
{
    struct disassembled code[] = {
        { 0x10, "jmp    12 <f+0x2>", NULL },
        { 0x11, "nop", NULL },
        { 0x12, "jmp    rax", NULL },
        { 0x13, "nop", NULL },
        { 0x14, "jmp    11 <f+0x1>", NULL },
        { 0x15, "jne    12 <f+0x2>", NULL },
        { 0x16, "ret", NULL },
    };
    const struct disassembly disassembly = { code, ARRAY_LENGTH(code) };
    struct control_flow flow;

    assert_int_equal(control_flow_make(&disassembly, &flow), 0);
    assert_int_equal(control_flow_find_loop(&flow, 0x15), 5);
    assert_false(flow.steps[0].is_in_loop || flow.steps[6].is_in_loop);
    assert_int_equal(control_flow_find_loop(&flow, 0x16), 0);
    assert_int_equal(control_flow_find_loop(&flow, 0x99), 0);
    free(flow.steps);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_instruction_has_the_flops_of_its_lanes_and_the_bytes_of_its_accesses),
        cmocka_unit_test(nested_loops_without_branches_are_counted_by_line),
        cmocka_unit_test(the_branches_of_a_loop_are_apportioned_by_their_samples_wherever_they_lie),
        cmocka_unit_test(a_loop_holds_the_code_before_its_entry_and_the_cases_of_its_switch),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
