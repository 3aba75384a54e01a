/* The observer's models of caches, against caches that are worked out the slow way. */
#include <stdlib.h>
#include <string.h>

#include "preload/observer/first_level.h"
#include "preload/observer/lines.h"
#include "preload/observer/reuse.h"
#include "test/unit/unit.h"

enum { LINES = 3000 };

/* The lines that have been used, the latest first. */
struct use_order {
    uint32_t lines[LINES], count;
};

static uint32_t true_distance(struct use_order *order, uint32_t line)
{
    uint32_t place = 0;

    while (place < order->count && order->lines[place] != line)
        place++;
    bool is_new = place == order->count;
    order->count += is_new;
    memmove(order->lines + 1, order->lines, place * sizeof(line));
    order->lines[0] = line;
    return is_new ? NEVER_USED : place;
}

TEST(a_reuse_distance_is_right_to_a_tenth_or_a_few_lines)
{
    static struct reuse_model model;
    static struct use_order order;
    unsigned seed = 1;

    reuse_reset(&model, (size_t)16 * LINES);
    for (int use = 0; use < 20 * LINES; use++) {
        /* Small numbers are commoner, so that all distances occur. */
        uint32_t line = (uint32_t)rand_r(&seed) % (1 + (uint32_t)rand_r(&seed) % LINES);
        uint32_t expected = true_distance(&order, line), distance;

        reuse_touch(&model, line * 0x9e3779b9U % FOLLOWED_HASHES, &distance);
        if (expected == NEVER_USED)
            assert_int_equal(distance, NEVER_USED);
        else
            assert_true(fabs((double)distance - expected) <= 0.1 * expected + 4);
    }
    assert_int_equal(model.footprint, order.count);
}

/* In the second of two passes over that many lines. */
static unsigned hardware_hits(uint32_t lines, uint32_t spacing)
{
    static struct first_level cache;
    unsigned hits = 0;

    first_level_reset(&cache, 32 << 10);
    for (uint32_t i = 0; i < 2 * lines; i++)
        hits += first_level_hardware_hits(&cache, 1 + i % lines * spacing);
    return hits;
}

TEST(an_l1_of_32_kib_holds_512_lines_in_a_row_but_8_that_are_a_page_apart)
{
    assert_int_equal(hardware_hits(512, 1), 512);
    assert_int_equal(hardware_hits(576, 1), 0);
    assert_int_equal(hardware_hits(8, 64), 8);
    assert_int_equal(hardware_hits(9, 64), 0);
}

TEST(one_line_in_sixteen_is_followed_at_any_stride)
{
    enum { COUNT = 1 << 14 };
    static uint64_t addresses[COUNT];

    for (uint64_t stride = LINE_BYTES; stride <= 1 << 16; stride *= 2) {
        for (size_t i = 0; i < COUNT; i++)
            addresses[i] = i * stride;
        assert_in_range(keep_followed_lines(addresses, COUNT), COUNT / 17, COUNT / 15);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_reuse_distance_is_right_to_a_tenth_or_a_few_lines),
        cmocka_unit_test(an_l1_of_32_kib_holds_512_lines_in_a_row_but_8_that_are_a_page_apart),
        cmocka_unit_test(one_line_in_sixteen_is_followed_at_any_stride),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
