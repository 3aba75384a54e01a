#include "daemon/collector/live_run.h"

#include <ftw.h>
#include <stdlib.h>

#include "daemon/collector/run_files.h"
#include "test/unit/unit.h"

static struct live_run *live;

static int set_up(__attribute__((unused)) void **state)
{
    live = live_run_new(
        &(struct run_request){ .run_id = 1, .app_name = "", .command = "", .machine_name = "" });
    return live ? 0 : -1;
}

static int clean_up(__attribute__((unused)) void **state)
{
    live_run_release(live);
    return 0;
}

/* The row has made one call for each nanosecond until `read_ns`, which is also the sequence. */
static enum snapshot_effect take_row(char *name, uint64_t read_ns, enum process_state state)
{
    struct row row = { .name = name, .calls = read_ns, .last_ns = read_ns };

    return live_run_take_snapshot(live, &(struct snapshot){ .sequence = read_ns,
                                                            .process = { .id = 1, .source = "dbi" },
                                                            .state = state,
                                                            .rows = &row,
                                                            .row_count = 1 });
}

TEST(a_spool_file_fills_in_a_round_that_was_cut_short)
{
    take_row("a", 10, PROCESS_RUNNING);
    take_row("b", 11, PROCESS_RUNNING);
    take_row("a", 30, PROCESS_RUNNING);
    assert_int_equal(take_row("a", 20, PROCESS_RUNNING), SNAPSHOT_NOTHING_NEW);
    assert_int_equal(take_row("b", 21, PROCESS_RUNNING), SNAPSHOT_NEWS);
    assert_int_equal(take_row("c", 22, PROCESS_RUNNING), SNAPSHOT_NEWS);
    assert_int_equal(live->run.rows[0]->row.calls, 30);
    assert_int_equal(live->run.rows[1]->row.calls, 21);
    assert_int_equal(live->running_rows, 3);
}

TEST(nothing_older_changes_a_process_that_has_ended)
{
    take_row("a", 30, PROCESS_EXITED);
    assert_int_equal(take_row("b", 20, PROCESS_RUNNING), SNAPSHOT_NOTHING_NEW);
    assert_true(live->run.row_count == 1 && live->running == 0);
}

TEST(a_process_that_only_brings_notices_does_not_lead)
{
    live_run_take_snapshot(live, &(struct snapshot){ .process.id = 2, .state = PROCESS_EXITED });
    assert_null(live_run_leading_process(live));
    take_row("a", 1, PROCESS_EXITED);
    assert_int_equal(live_run_leading_process(live)->id, 1);
}

TEST(each_host_counts_once_towards_the_period)
{
    for (uint64_t id = 1; id <= 6; id++) {
        struct snapshot snapshot = { .process.id = id };

        snprintf(snapshot.process.host, HOST_NAME_SIZE, "node%d", (int)(id % 3));
        live_run_take_snapshot(live, &snapshot);
    }
    assert_true(live->running == 6 && live->host_count == 3);
}

TEST(a_run_that_describes_no_machine_gets_this_one)
{
    struct machine none = { 0 }, own;
    struct row row = { .name = "a" };

    live_run_take_snapshot(
        live,
        &(struct snapshot){ .machines = &none, .machine_count = 1, .rows = &row, .row_count = 1 });
    machine_detect("", &own);
    assert_string_equal(live_run_hardware(live, NULL)->arch, own.arch);
    assert_int_equal(live_run_hardware(live, NULL)->level_count, own.level_count);
}

static int remove_entry(const char *path, __attribute__((unused)) const struct stat *status,
                        __attribute__((unused)) int type, __attribute__((unused)) struct FTW *place)
{
    return remove(path);
}

TEST(a_rewritten_journal_keeps_paths_stacks_and_what_describes_a_process)
{
    char folder[] = "/tmp/carm-live-run-test-XXXXXX";
    struct row row = {
        .name = "a", .id = 2, .parent = 3, .totals.waiting_ns = 4, .instructions = 6
    };
    struct sampled_call call = { .id = 7, .samples = 8, .site = "b" };
    const struct process_info info = { .name = "solver", .pid = 5, .knows_off_cpu = true };

    live_run_take_snapshot(
        live, &(struct snapshot){
                  .process = info, .rows = &row, .row_count = 1, .calls = &call, .call_count = 1 });
    assert_non_null(mkdtemp(folder));
    assert_int_equal(journal_init(&live->journal, folder, 1), 0);
    run_files_tend(live);
    live_run_release(live);
    live = NULL;
    assert_int_equal(run_files_load(folder, 1, JOURNAL_OPEN, 0, &live), 0);
    nftw(folder, remove_entry, 4, FTW_DEPTH);
    const struct run_row *kept = live->run.rows[0];
    assert_true(kept->row.id == 2 && kept->row.parent == 3 && kept->row.totals.waiting_ns == 4);
    assert_int_equal(kept->row.instructions, 6);
    assert_true(kept->process->call_count == 1 && kept->process->calls->samples == 8);
    assert_string_equal(kept->process->info.name, "solver");
    assert_true(kept->process->info.pid == 5 && kept->process->info.knows_off_cpu);
}

#define LIVE_TEST(name) cmocka_unit_test_setup_teardown(name, set_up, clean_up)

int main(void)
{
    const struct CMUnitTest tests[] = {
        LIVE_TEST(a_spool_file_fills_in_a_round_that_was_cut_short),
        LIVE_TEST(nothing_older_changes_a_process_that_has_ended),
        LIVE_TEST(a_process_that_only_brings_notices_does_not_lead),
        LIVE_TEST(each_host_counts_once_towards_the_period),
        LIVE_TEST(a_run_that_describes_no_machine_gets_this_one),
        LIVE_TEST(a_rewritten_journal_keeps_paths_stacks_and_what_describes_a_process),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
