/* A run whose rows a test writes by hand, in milliseconds. */
#pragma once

#include <stdlib.h>
#include <string.h>

#include "common/base/clock.h"
#include "common/base/text.h"
#include "common/points/aggregate.h"
#include "common/run/labels.h"
#include "test/unit/unit.h"

static struct run run;
static struct points points;

static inline int clean_up(__attribute__((unused)) void **state)
{
    points_free(&points);
    run_clear(&run);
    return 0;
}

#define RUN_TEST(name) cmocka_unit_test_teardown(name, clean_up)

/* It starts after those before it, has exited, and was sampled each millisecond. */
static inline struct run_process *add_process(const char *name, const char *backend)
{
    struct process_info info = {
        .id = run.process_count + 1,
        .start_ns = run.process_count + 1,
        .pid = 100 + (uint32_t)run.process_count,
        .rank = UNKNOWN_NUMBER,
        .host = "here",
        .has_ledger_file = true,
        .sample_period_ns = NS_PER_MS,
        .knows_off_cpu = true,
        .events = { .events = { { "flops", EVENT_FLOPS, .weight = 1 },
                                { "loaded", EVENT_BYTES_LOADED, .weight = 1 },
                                { "stored", EVENT_BYTES_STORED, .weight = 1 } },
                    .count = strcmp(backend, "clock") == 0 ? 0 : 3 },
    };

    text_copy(info.name, sizeof(info.name), name);
    text_copy(info.source, sizeof(info.source), backend);
    struct run_process *process = run_process(&run, &info);
    assert_non_null(process);
    process->state = PROCESS_EXITED;
    return process;
}

struct made_row {
    uint32_t thread, id, parent;
    uint64_t start, time, off_cpu, kernel, waiting;
    uint64_t flops; /* and twice as many bytes */
};

static inline struct run_row *put_row(struct run_process *process, enum row_kind kind,
                                      const char *name, struct made_row made)
{
    const struct row row = {
        .thread = { .serial = made.thread,
                    .creation_order = made.thread,
                    .openmp_number = UNKNOWN_NUMBER },
        .id = made.id,
        .parent = made.parent,
        .kind = kind,
        .name = (char *)name,
        .busy_cores = 10 * (made.time - made.off_cpu) > made.time,
        .outermost = made.parent == 0,
        .calls = kind == ROW_CODE ? made.time : 1,
        .first_ns = made.start * NS_PER_MS,
        .last_ns = (made.start + made.time) * NS_PER_MS,
        .totals = { .time_ns = made.time * NS_PER_MS,
                    .off_cpu_ns = made.off_cpu * NS_PER_MS,
                    .kernel_ns = made.kernel * NS_PER_MS,
                    .waiting_ns = made.waiting * NS_PER_MS,
                    .events = { made.flops, made.flops, made.flops } },
    };

    assert_int_equal(run_put_row(&run, process, &row), 0);
    struct run_row *added = run.rows[run.row_count - 1];
    if (kind == ROW_CODE)
        assert_int_equal(run_place_row(&run, added, &(struct code_place){ .function = row.name }),
                         0);
    return added;
}

#define WHOLE(process, ...)                                                                        \
    put_row(process, ROW_WHOLE, WHOLE_ROW_NAME, (struct made_row){ __VA_ARGS__ })
#define REGION(process, name, ...)                                                                 \
    put_row(process, ROW_REGION, name, (struct made_row){ __VA_ARGS__ })
#define CODE(process, name, ...) put_row(process, ROW_CODE, name, (struct made_row){ __VA_ARGS__ })

/* Expects that the passes match, and give that many points. */
static inline void make_points(enum aggregation mode, uint32_t passes, size_t count)
{
    struct merged_rows merged;

    points_free(&points);
    run_keep_only_regions_if_any(&run);
    assert_int_equal(run_label(&run), 0);
    assert_int_equal(merged_rows_from_run(&run, passes, &merged), 0);
    assert_null(merged.unmatched);
    assert_int_equal(aggregate(&merged, mode, "", &points), 0);
    free(merged.items);
    assert_int_equal(points.count, count);
}

/* NaN expects that the value is missing. */
#define assert_value(value, expected)                                                              \
    assert_true(isnan((double)(expected)) ? isnan(value) : fabs((value) - (expected)) < 1e-9)

static inline void expect_point(size_t index, const char *label, double flops, double seconds)
{
    assert_string_equal(points.items[index].label, label);
    assert_value(points.items[index].flops, flops);
    assert_value(points.items[index].runtime_s, seconds);
}
