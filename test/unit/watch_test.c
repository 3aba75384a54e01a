/* What a site's observation takes from a window. */
#include "preload/ledger/writer.h"
#include "preload/observer/watch.h"
#include "test/unit/unit.h"

#define INSTRUCTIONS 1000000.0

uint64_t observer_cache_bytes[PRIVATE_LEVELS + 1] = { 32 << 10, 1 << 20, 32 << 20 };

/* The watch is on its own, with no ledger to publish to. */
struct observation *ledger_observation_of(UNUSED struct ledger_row *row)
{
    return NULL;
}

struct ledger_row *rows_find_at_site(UNUSED struct row_table *rows, UNUSED site_id site)
{
    return NULL;
}

static struct observation after_window(enum warmth warmth, float new_lines)
{
    static const struct culprit culprits[CULPRIT_COUNT];
    static struct ledger_row row;
    struct watch watch = { .row = &row };

    watch.sighting.instructions = watch.sighting.traffic_instructions[warmth] = INSTRUCTIONS;
    watch.sighting.traffic[warmth][OBSERVED_UNPLACED] = new_lines;
    watch_end_sighting(&watch, culprits);
    return watch.newest;
}

TEST(new_lines_in_a_window_that_ended_early_are_no_evidence_of_misses)
{
    struct observation observation = after_window(WARMTH_NONE, 20000);

    assert_false(observation_knows(&observation, GROUP_TRAFFIC));
}

TEST(they_are_once_the_window_has_seen_as_much_as_l2_holds)
{
    struct observation observation = after_window(WARMTH_PRIVATE, 20000);

    assert_true(observation_knows(&observation, GROUP_TRAFFIC));
    assert_true(fabs(observation.values[OBSERVED_UNPLACED] - 20000 / INSTRUCTIONS) < 1e-6);
}

TEST(a_window_that_ended_early_can_show_that_there_are_next_to_no_misses)
{
    struct observation observation = after_window(WARMTH_NONE, 16);

    assert_true(observation_knows(&observation, GROUP_TRAFFIC));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(new_lines_in_a_window_that_ended_early_are_no_evidence_of_misses),
        cmocka_unit_test(they_are_once_the_window_has_seen_as_much_as_l2_holds),
        cmocka_unit_test(a_window_that_ended_early_can_show_that_there_are_next_to_no_misses),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
