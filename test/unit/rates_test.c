/* The machine's rates from made-up timings, and the walks that they are measured with. */
#include <stdlib.h>
#include <string.h>

#include "cli/bench/rates/capacity.h"
#include "cli/bench/rates/placement.h"
#include "cli/bench/rates/values.h"
#include "cli/bench/runner/walks.c" /* NOLINT(bugprone-suspicious-include): carm has only its text */
#include "common/base/array.h"
#include "test/unit/unit.h"

#define MIB (UINT64_C(1) << 20)
#define INDEX MACHINE_RATE_INDEX

/* Eight equal visits of 100 operations. */
static struct probe timed(size_t rate, double seconds)
{
    struct probe probe = { .rate = rate, .operations = 100, .timing = { .visits = 8 } };

    for (size_t i = 0; i < 8; i++)
        probe.timing.pass_s[i] = 100 * seconds;
    return probe;
}

static struct machine_rates rates_of(struct probe *items, size_t count)
{
    struct machine_rates rates = *machine_rates_missing();

    rates_from_probes(&(struct probes){ .items = items, .count = count }, &rates);
    return rates;
}

TEST(a_cost_is_the_time_over_its_baseline_and_noise_is_none)
{
    struct probe probes[] = { timed(INDEX(subnormal_multiply), 50),
                              timed(INDEX(subnormal_multiply), 2),
                              timed(INDEX(subnormal_add), 2.04), timed(INDEX(subnormal_add), 2) };

    probes[1].is_baseline = probes[3].is_baseline = true;
    probes[1].timing.lost_share = 0.5;
    struct machine_rates rates = rates_of(probes, ARRAY_LENGTH(probes));
    assert_near(rates.subnormal_multiply.value, 48.0);
    assert_string_equal(rates.subnormal_multiply.doubt,
                        "the benchmark was off its CPU for 50% of the time");
    assert_true(rates.subnormal_add.value == 0 && machine_rate_is_sound(&rates.subnormal_add));
    assert_true(isnan(rates.subnormal_divide.value));
}

TEST(the_cycle_is_the_faster_chain_and_leaves_other_chains)
{
    const struct rate_pattern multiply = { .least_cycles = 3 }, divide = { .other_cycles = 1 };
    struct probe probes[] = { timed(INDEX(cycle), 1.2), timed(INDEX(latency.integer_multiply), 3),
                              timed(INDEX(latency.integer_divide), 15) };

    probes[1].pattern = &multiply;
    probes[2].pattern = &divide;
    struct machine_rates rates = rates_of(probes, ARRAY_LENGTH(probes));
    assert_near(rates.cycle.value, 1.0);
    assert_near(rates.latency.integer_divide.value, 14.0);
}

TEST(a_lucky_visit_does_not_count_for_a_shared_line)
{
    struct probe probe = timed(INDEX(shared_store), 20);

    probe.takes_median = true;
    probe.timing.pass_s[0] = 100;
    struct machine_rates rates = rates_of(&probe, 1);
    assert_near(rates.shared_store.value, 20.0);
    assert_true(machine_rate_is_sound(&rates.shared_store));
}

TEST(of_two_rates_that_contradict_each_other_the_slower_is_doubted)
{
    struct probe probes[] = {
        timed(INDEX(levels[LEVEL_L2].load_latency), 4),
        timed(INDEX(levels[LEVEL_L3].load_latency), 150),
        timed(INDEX(levels[LEVEL_DRAM].load_latency), 200),
        timed(INDEX(fma[RATE_128]), 1),
        timed(INDEX(fma[RATE_256]), 0.5),
        timed(INDEX(fma[RATE_512]), 1),
    };
    struct machine_rates rates = rates_of(probes, ARRAY_LENGTH(probes));

    for (size_t i = 0; i < ARRAY_LENGTH(probes); i++)
        assert_int_equal(machine_rate_is_sound(machine_rate_at(&rates, probes[i].rate)),
                         i != 1 && i != 3);
    assert_string_equal(rates.levels[LEVEL_L3].load_latency.doubt,
                        "it is too slow beside load_latency.DRAM");
}

TEST(a_cache_holds_the_size_at_which_a_quarter_of_the_lines_miss)
{
    struct capacity_curve curve = { 4, { 32 * MIB, 16 * MIB, 4 * MIB, MIB }, { 5, 3, 1, 3 } };

    /* 2 is halfway from 4 MiB's time to 16 MiB's. The smallest size was disturbed. */
    assert_near(capacity_curve_bytes(&curve, 5), 8.0 * MIB);
    assert_near(capacity_curve_bytes(&curve, 17), 32.0 * MIB);
    assert_true(isnan(capacity_curve_bytes(&curve, 1.1)));
    assert_true(isnan(capacity_curve_bytes(&(struct capacity_curve){ 0 }, 5)));
}

TEST(a_curve_stays_clear_of_the_cache_inside)
{
    struct cpu cpu = { .cache_bytes = { 32 << 10, MIB, 2 * MIB } };
    const struct topology topology = { .cpus = &cpu, .cpu_count = 1, .cache_count = 3 };
    struct capacity_curve curve = capacity_curve_plan(&topology, LEVEL_L2);

    assert_int_equal(curve.count, 7);
    assert_int_equal(curve.bytes[6], 128 << 10);
    assert_int_equal(capacity_curve_plan(&topology, LEVEL_L3).count, 0);
}

typedef uint64_t walk(struct linked_line *, uint32_t *, struct walk_state *, uint64_t, uint64_t,
                      const uint64_t *);

static uint64_t call(walk *kernel, char *end, const struct timing_request *request, uint64_t passes)
{
    return kernel((void *)(end - request->back[0]), (void *)(end - request->back[1]),
                  (void *)(end - request->back[2]), request->blocks, passes, &request->ones);
}

TEST(a_chase_meets_every_line_of_its_region_once_and_goes_on_where_it_ended)
{
    const struct probe_data data = { { [LEVEL_L1] = 16 << 10, [LEVEL_DRAM] = MIB } };
    enum { LINES = MIB / 64 };
    const struct timing_request link = probe_data_link_request(&data, LEVEL_DRAM);
    const struct timing_request inner_link = probe_data_link_request(&data, LEVEL_L1);
    struct probe chase = { .kind = PROBE_RANDOM_WALK, .level = LEVEL_DRAM };
    char *memory = aligned_alloc(4096, probe_data_total(&data));
    char *end = memory + probe_data_total(&data);
    bool is_met[LINES] = { 0 };
    size_t next_in_memory = 0;

    call(carm_link_lines, end, &link, 1);
    call(carm_link_lines, end, &inner_link, 1);
    const struct linked_line *first = (void *)(end - link.back[0]), *line = first;
    for (size_t i = 0; i < LINES; i++, line = line->next) {
        assert_in_range(line - first, 0, LINES - 1);
        assert_false(is_met[line - first]);
        is_met[line - first] = true;
        next_in_memory += line->next == line + 1;
    }
    assert_in_range(next_in_memory, 0, 10);

    probe_place(&chase, &data);
    uint64_t after_one = call(carm_chase, end, &chase.request, 1);
    call(carm_load_at_random, end, &chase.request, 2);
    assert_int_equal(call(carm_chase, end, &chase.request, LINES / chase.request.blocks - 2),
                     after_one);
    free(memory);
}

TEST(strided_passes_start_at_every_line_of_a_stride)
{
    struct linked_line lines[2 * 67] = { 0 };
    struct walk_state walk_state = { 0 };

    for (uint64_t stride = 3; stride <= 67; stride += 64) {
        bool is_met[67] = { 0 };

        for (uint64_t pass = 0; pass < stride; pass++) {
            carm_load_with_stride(lines, NULL, &walk_state, 2, 1, &stride);
            assert_in_range(walk_state.first_line, 0, stride - 1);
            assert_false(is_met[walk_state.first_line]);
            is_met[walk_state.first_line] = true;
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_cost_is_the_time_over_its_baseline_and_noise_is_none),
        cmocka_unit_test(the_cycle_is_the_faster_chain_and_leaves_other_chains),
        cmocka_unit_test(a_lucky_visit_does_not_count_for_a_shared_line),
        cmocka_unit_test(of_two_rates_that_contradict_each_other_the_slower_is_doubted),
        cmocka_unit_test(a_cache_holds_the_size_at_which_a_quarter_of_the_lines_miss),
        cmocka_unit_test(a_curve_stays_clear_of_the_cache_inside),
        cmocka_unit_test(a_chase_meets_every_line_of_its_region_once_and_goes_on_where_it_ended),
        cmocka_unit_test(strided_passes_start_at_every_line_of_a_stride),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
