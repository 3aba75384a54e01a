#include "common/run/folding.h"
#include "common/run/run.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "common/base/text.h"
#include "common/run/labels.h"
#include "common/store/raw_rows_reader.h"
#include "common/store/store.h"
#include "test/unit/unit.h"

static struct run run;

static int clean_up(__attribute__((unused)) void **state)
{
    run_clear(&run);
    return 0;
}

static struct process_info make_info(uint64_t id)
{
    return (struct process_info){
        .id = id,
        .host = "node",
        .source = "dbi",
        .events = { .events = { { "flops", EVENT_FLOPS, .weight = 1 } }, .count = 1 },
    };
}

static struct run_process *add_process(uint64_t id)
{
    struct process_info info = make_info(id);

    return run_process(&run, &info);
}

/* Rows begin in the order of their ids. */
static void put(uint32_t thread, enum row_kind kind, char *name, uint32_t id, uint32_t parent,
                uint64_t flops)
{
    const struct row row = { .thread = { thread, thread, .openmp_number = UNKNOWN_NUMBER },
                             .kind = kind,
                             .name = name,
                             .id = id,
                             .parent = parent,
                             .first_ns = id,
                             .totals.events = { flops } };

    assert_int_equal(run_put_row(&run, add_process(1), &row), 0);
}

static void assert_flops_are(const uint64_t *flops, size_t count)
{
    assert_int_equal(run.row_count, count);
    for (size_t i = 0; i < count; i++)
        assert_int_equal(run.rows[i]->row.totals.events[0], flops[i]);
}

TEST(processes_share_equal_events_and_no_others)
{
    struct process_info same = make_info(2), other = make_info(3);
    const struct run_process *first = add_process(1);

    same.events.events[0].name[100] = 'x';
    same.events.events[1].weight = 7;
    other.events.events[0].weight = 2;
    assert_ptr_equal(run_process(&run, &same)->info.events, first->info.events);
    assert_int_equal(run_process(&run, &other)->info.events->events[0].weight, 2);
    assert_int_equal(first->info.events->events[0].weight, 1);
}

TEST(regions_keep_their_paths_and_the_code_inside_them)
{
    put(0, ROW_CODE, "f", 1, 0, 1);
    put(0, ROW_WHOLE, "total", 2, 0, 2);
    assert_int_equal(run_row_kind(&run), ROW_WHOLE);
    put(0, ROW_REGION, "total", 3, 0, 3);
    put(0, ROW_REGION, "a", 4, 3, 4);
    put(0, ROW_REGION, "b", 5, 3, 5);
    put(0, ROW_REGION, "b", 6, 4, 6);
    put(0, ROW_CODE, "f", 7, 6, 7);
    put(0, ROW_REGION, "b", 5, 3, 50);
    run_keep_only_regions_if_any(&run);
    assert_flops_are((uint64_t[]){ 3, 4, 50, 6, 7 }, 5);
    assert_true(run.has_other_rows);
    assert_int_equal(run_row_kind(&run), ROW_REGION);
}

TEST(unplaced_code_is_added_up_by_thread_and_parent)
{
    put(0, ROW_CODE, "f", 3, 1, 1);
    put(0, ROW_CODE, "f", 4, 2, 10);
    put(0, ROW_CODE, "g", 5, 1, 100);
    put(0, ROW_CODE, "g", 6, 2, 1000);
    put(1, ROW_CODE, "f", 7, 1, 10000);
    assert_int_equal(run_label(&run), 0);
    run_fold_unplaced_code(&run);
    assert_flops_are((uint64_t[]){ 101, 1010, 10000 }, 3);
}

TEST(a_process_without_rows_and_backend_is_not_counted)
{
    add_process(1);
    assert_non_null(run_process(&run, &(struct process_info){ .id = 2 }));
    assert_int_equal(run_count_real_processes(&run), 1);
}

static void store_and_load(void)
{
    const struct run_metadata metadata = {
        .run_id = "1", .app_name = "", .command = "", .date = "", .backend = "", .ending.passes = 1
    };
    char folder[] = "/tmp/carm-run-test-XXXXXX";
    uint32_t passes;

    assert_non_null(mkdtemp(folder));
    assert_int_equal(store_raw_rows(folder, &metadata, &run), 0);
    run_clear(&run);
    char *path = text_format("%s/runs/1.jsonl", folder);
    assert_int_equal(raw_rows_load(path, &run, &passes), 0);
    while (remove(path) == 0 && strcmp(path, folder) != 0)
        *strrchr(path, '/') = '\0';
    free(path);
}

TEST(raw_rows_give_back_paths_and_all_that_describes_a_process)
{
    struct process_info info = make_info(1), loaded;

    strcpy(info.name, "solver");
    info.pid = 2;
    info.end_signal = 3;
    info.sample_period_ns = 4;
    info.knows_off_cpu = info.started_programs = true;
    assert_non_null(run_process(&run, &info));
    put(0, ROW_REGION, "b", 5, 3, 5);
    put(0, ROW_REGION, "b", 6, 4, 6);
    store_and_load();
    assert_flops_are((uint64_t[]){ 5, 6 }, 2);
    assert_true(run.rows[1]->row.id == 6 && run.rows[1]->row.parent == 4);
    kept_info_expand(&run.processes[0]->info, &loaded);
    assert_string_equal(loaded.name, "solver");
    assert_string_equal(loaded.source, "dbi");
    assert_true(loaded.pid == 2 && loaded.end_signal == 3 && loaded.sample_period_ns == 4);
    assert_true(loaded.knows_off_cpu && loaded.started_programs);
}

TEST(raw_rows_give_back_each_process_its_own_events_and_names)
{
    char *const names[] = { "plain", "a \"quote\"", "back\\", "" };

    for (uint32_t i = 0; i < 4; i++) {
        struct process_info info = make_info(i + 1);

        info.events.events[0].weight = i == 2 ? 8 : 1;
        assert_int_equal(
            run_put_row(&run, run_process(&run, &info), &(struct row){ .name = names[i] }), 0);
    }
    store_and_load();
    assert_int_equal(run.row_count, 4);
    for (size_t i = 0; i < 4; i++) {
        assert_string_equal(run.rows[i]->row.name, names[i]);
        assert_int_equal(run.rows[i]->process->info.events->events[0].weight, i == 2 ? 8 : 1);
    }
}

TEST(raw_rows_of_a_newer_version_are_not_called_damaged)
{
    char path[] = "/tmp/carm-run-test-XXXXXX";
    int fd = mkstemp(path);

    dprintf(fd, "{\"type\":\"run\",\"version\":3}\nanything\n");
    assert_int_equal(raw_rows_load(path, &run, &(uint32_t){ 0 }), -EPROTONOSUPPORT);
    close(fd);
    unlink(path);
}

#define RUN_TEST(name) cmocka_unit_test_teardown(name, clean_up)

TEST(a_row_keeps_all_events_and_its_process_cannot_gain_more)
{
    struct process_info all = { .id = 1, .events.count = EVENT_MAX };
    struct process_info few = { .id = 2, .events.count = 1 };
    const struct row row = { .name = "a", .totals.events = { 5, [EVENT_MAX - 1] = 7 } };
    struct run own = { 0 };

    assert_int_equal(run_put_row(&own, run_process(&own, &few), &row), 0);
    assert_int_equal(run_put_row(&own, run_process(&own, &all), &row), 0);
    few.events.count = EVENT_MAX;
    assert_int_equal(run_update_process(&own, own.processes[0], &few), 0);
    assert_int_equal(run_put_row(&own, own.processes[0], &row), 0);
    assert_int_equal(own.processes[0]->info.events->count, 1);
    assert_int_equal(own.rows[0]->row.totals.events[0], 5);
    assert_int_equal(kept_row_expand(&own.rows[1]->row, EVENT_MAX).totals.events[EVENT_MAX - 1], 7);
    run_clear(&own);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_row_keeps_all_events_and_its_process_cannot_gain_more),
        RUN_TEST(processes_share_equal_events_and_no_others),
        RUN_TEST(regions_keep_their_paths_and_the_code_inside_them),
        RUN_TEST(unplaced_code_is_added_up_by_thread_and_parent),
        RUN_TEST(a_process_without_rows_and_backend_is_not_counted),
        RUN_TEST(raw_rows_give_back_paths_and_all_that_describes_a_process),
        RUN_TEST(raw_rows_give_back_each_process_its_own_events_and_names),
        RUN_TEST(raw_rows_of_a_newer_version_are_not_called_damaged),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
