/* Which threads a point's work is held to be shared between. */
#include <stdlib.h>

#include "common/base/array.h"
#include "common/points/balance.h"
#include "test/unit/unit.h"

struct part {
    uint64_t first_ns, last_ns;
    double flops;
};

/* Each part is a thread's. */
static struct balance weigh(const struct part *parts, size_t count)
{
    struct run_process process = { 0 };
    struct thread_shares shares = { 0 };
    struct balance balance;

    for (uint32_t i = 0; i < count; i++) {
        const struct run_row row = {
            .row = { .kind = ROW_CODE, .first_ns = parts[i].first_ns, .last_ns = parts[i].last_ns },
            .process = &process,
            .thread = i,
        };

        assert_int_equal(thread_shares_add(&shares, &row, parts[i].flops), 0);
    }
    assert_int_equal(thread_shares_weigh(&shares, NAN, true, &balance), 0);
    free(shares.items);
    return balance;
}

TEST(a_thread_that_joins_for_a_moment_makes_no_imbalance)
{
    const struct part parts[] = { { 0, 1000, 100 }, { 0, 1000, 100 }, { 500, 505, 1 } };
    struct balance balance = weigh(parts, ARRAY_LENGTH(parts));

    assert_int_equal(balance.threads, 2);
    assert_near(balance.work_imbalance, 0);
}

TEST(the_only_other_thread_does)
{
    const struct part parts[] = { { 0, 990, 99 }, { 0, 10, 1 } };
    struct balance balance = weigh(parts, ARRAY_LENGTH(parts));

    assert_int_equal(balance.threads, 2);
    assert_near(balance.work_imbalance, 99.0 / 50 - 1);
}

TEST(short_threads_that_follow_each_other_are_one_worker)
{
    struct part parts[102] = { { 0, 1000, 300 }, { 0, 1000, 200 } };

    for (uint64_t i = 0; i < 100; i++)
        parts[i + 2] = (struct part){ 10 * i, 10 * i + 4, 1 };
    struct balance balance = weigh(parts, ARRAY_LENGTH(parts));
    assert_int_equal(balance.threads, 3);
    assert_near(balance.work_imbalance, 300.0 / 200 - 1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_thread_that_joins_for_a_moment_makes_no_imbalance),
        cmocka_unit_test(the_only_other_thread_does),
        cmocka_unit_test(short_threads_that_follow_each_other_are_one_worker),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
