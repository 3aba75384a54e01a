/* What the stand-in PMU cannot show: Arm's recipes, from the plan to the derived values. */
#include <string.h>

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
    make_plan("arm_a64fx", 512, (struct counter_request){ .metrics = 1 << METRIC_CACHE_RESIDENCY });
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
        cmocka_unit_test(traffic_of_unlike_depth_adds_up_at_the_shallower),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
