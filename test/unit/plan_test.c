/* What the stand-in PMU cannot show: the choice of a recipe, and Arm's recipes with SVE. */
#include <string.h>

#include "common/base/array.h"
#include "common/base/text.h"
#include "common/counters/plan.h"
#include "common/measurement/derive.h"
#include "common/measurement/isa.h"
#include "common/measurement/quality.h"
#include "test/unit/unit.h"

static struct counter_plan plan;
static uint64_t counts[EVENT_MAX];

static bool eight_fit(const struct recipe_event *const *events, size_t count, void *unused)
{
    (void)events, (void)unused;
    return count <= 8;
}

static void make_plan(const char *pmu, uint32_t sve_bits, struct counter_request request)
{
    const struct counter_planner planner = { recipe_for_pmu(pmu), request, sve_bits, eight_fit,
                                             NULL };

    assert_int_equal(counter_plan_make(&planner, &plan), 0);
    memset(counts, 0, sizeof(counts));
}

static void count(uint64_t code, uint64_t amount)
{
    for (size_t i = 0; i < plan.set.count; i++) {
        if (plan.entries[i]->code == code) {
            counts[i] = amount;
            return;
        }
    }
    fail_msg("no event has the code %#lx", (unsigned long)code);
}

TEST(scalable_flops_and_accesses_grow_with_the_vector_length)
{
    make_plan("arm_v1", 256,
              (struct counter_request){ .isas = 1 << ISA_ARM_SVE, .data_types = 1 << TYPE_F64 });
    count(0x80c1, 7);
    count(0x80c0, 400);
    count(0x70, 200);
    count(0x71, 100);
    struct derived derived = derive(&plan.set, counts, 1);
    assert_near(derived.flops, 7 + 400.0 * 2);
    assert_near(derived.bytes, 300.0 * 32);
    assert_int_equal(derived.quality, QUALITY_BYTES_ESTIMATED);
}

TEST(a64fx_has_long_lines_and_subtracts_from_its_refills)
{
    make_plan("arm_a64fx", 512,
              (struct counter_request){ .isas = 1 << ISA_ARM,
                                        .data_types = 1 << TYPE_F64,
                                        .metrics = 1 << METRIC_CACHE_RESIDENCY });
    count(0x70, 3200); /* 100 lines of 256 bytes, at 8 bytes each */
    count(0x03, 50);
    count(0x17, 40);
    count(0x325, 10);
    count(0x326, 5);
    struct cache_traffic traffic = derive(&plan.set, counts, 1).traffic;
    assert_int_equal(traffic.levels, 2);
    assert_near(traffic.served[0], 50.0 * 256);
    assert_near(traffic.served[1], 25.0 * 256);
    assert_near(traffic.served[2], 25.0 * 256);
}

TEST(instruction_counts_take_their_lanes_from_the_data_type)
{
    make_plan("arm_n1", 0, (struct counter_request){ .data_types = 1 << TYPE_F32 });
    count(0x75, 3);
    count(0x74, 100);
    struct derived derived = derive(&plan.set, counts, 1);
    assert_near(derived.flops, 3 + 100.0 * 4);
    assert_true(derived.quality & QUALITY_FLOPS_ESTIMATED);
}

TEST(an_undeclared_access_on_arm_may_be_a_pair_or_a_whole_sve_vector)
{
    const uint32_t sve_bits[] = { 0, 128, 512 }, most_bytes[] = { 32, 32, 64 };

    for (size_t i = 0; i < ARRAY_LENGTH(sve_bits); i++) {
        make_plan("arm_v3", sve_bits[i], (struct counter_request){ 0 });
        count(0x70, 100);
        struct derived derived = derive(&plan.set, counts, 1);
        assert_near(derived.bytes - derived.bytes_margin, 400.0);
        assert_near(derived.bytes + derived.bytes_margin, 100.0 * most_bytes[i]);
    }
}

static const char *family_of(const char *vendor, uint32_t family, uint32_t model,
                             const char *libpfm_name)
{
    struct machine machine = { .cpu_family = family, .cpu_model = model };

    text_copy(machine.vendor, sizeof(machine.vendor), vendor);
    const struct recipe *recipe = recipe_choose(&machine, libpfm_name);
    return recipe ? recipe->family : "none";
}

TEST(the_model_decides_over_libpfm)
{
    assert_string_equal(family_of("AuthenticAMD", 0x19, 0x11, "amd64_fam19h_zen3"), "Zen 4");
    assert_string_equal(family_of("AuthenticAMD", 0x19, 0x01, "amd64_fam19h_zen3"), "Zen 3");
    assert_string_equal(family_of("AuthenticAMD", 0x1a, 0x50, "amd64_fam1ah_zen5"), "Zen 6");
    assert_string_equal(family_of("GenuineIntel", 6, 0xad, ""), "Granite Rapids");
    assert_string_equal(family_of("GenuineIntel", 6, 0xae, ""), "Granite Rapids");
    assert_string_equal(family_of("GenuineIntel", 6, 0xaf, ""), "Sierra or Clearwater Forest");
    assert_string_equal(family_of("ARM", 0x41, 0xd84, ""), "Neoverse N3 or V3");
    assert_string_equal(family_of("ARM", 0x41, 0xd8e, ""), "Neoverse N3 or V3");
    assert_string_equal(family_of("GenuineIntel", 6, 0x01, "icx"), "Ice Lake");
    assert_string_equal(family_of("GenuineIntel", 6, 0x01, ""), "none");
}

TEST(traffic_of_unlike_depth_adds_up_at_the_shallower)
{
    struct cache_traffic deep = cache_traffic_from_misses(100, (double[]){ 60, 30, 10 }, 3);
    const struct cache_traffic shallow = cache_traffic_from_misses(10, (double[]){ 20, 4, 0 }, 2);

    cache_traffic_add(&deep, &shallow);
    assert_string_equal(cache_traffic_bucket(&deep, 2), "l3plus");
    assert_near(deep.served[0], 40.0);
    assert_near(deep.served[1], 30.0 + 6);
    assert_near(deep.served[2], 30.0 + 4);
    assert_near(deep.l1_miss_bytes, 80.0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(scalable_flops_and_accesses_grow_with_the_vector_length),
        cmocka_unit_test(a64fx_has_long_lines_and_subtracts_from_its_refills),
        cmocka_unit_test(instruction_counts_take_their_lanes_from_the_data_type),
        cmocka_unit_test(an_undeclared_access_on_arm_may_be_a_pair_or_a_whole_sve_vector),
        cmocka_unit_test(the_model_decides_over_libpfm),
        cmocka_unit_test(traffic_of_unlike_depth_adds_up_at_the_shallower),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
