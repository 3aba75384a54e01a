/* Which processes make a run incomplete, and which get no rank. */
#include <signal.h>

#include "common/run/idle_launchers.h"
#include "common/run/outcome.h"
#include "test/unit/made_run.h"

/* `expected` has the warnings, with a bar between them. */
static void expect_outcome(struct run_ending ending, bool is_complete, const char *expected)
{
    struct warnings warnings = { 0 };
    char joined[2000] = "", *end = joined;

    ending.host = "here";
    run_keep_only_regions_if_any(&run);
    assert_int_equal(run_assess(&run, &ending, &warnings), is_complete);
    for (size_t i = 0; i < warnings.count; i++)
        end = stpcpy(stpcpy(end, i ? " | " : ""), warnings.items[i]);
    warnings_free(&warnings);
    assert_string_equal(joined, expected);
}

static const struct run_ending success = { .passes = 1 };

static struct run_process *add_dead(const char *name, int signal)
{
    struct run_process *process = add_process(name, "dbi");

    process->state = PROCESS_VANISHED;
    process->info.end_signal = (uint32_t)signal;
    WHOLE(process, .time = 100);
    return process;
}

TEST(a_crash_in_a_pipeline_is_named_with_its_signal)
{
    struct run_process *crashes = add_dead("crashes", SIGSEGV);

    WHOLE(add_process("cat", "dbi"), .time = 100);
    expect_outcome(success, false,
                   "crashes (pid 100) was killed by signal 11 (Segmentation fault); its results "
                   "stop there");
    assert_true(run.rows[0]->row.incomplete && !run.rows[1]->row.incomplete);
    crashes->info.end_signal = 0;
    crashes->info.host = "node2";
    expect_outcome(success, false,
                   "crashes (pid 100 on node2) ended abruptly; its results stop there");
}

TEST(a_death_that_ends_the_command_gets_one_warning)
{
    add_dead("app", SIGSEGV);
    expect_outcome((struct run_ending){ .exit_status = 139, .signal = SIGSEGV }, false,
                   "the command was killed by signal 11 (Segmentation fault); the results stop "
                   "there");
    expect_outcome((struct run_ending){ .exit_status = 139 }, false,
                   "the command failed with status 139, and app (pid 100) was killed by signal 11 "
                   "(Segmentation fault); its results stop there");
}

TEST(of_many_deaths_the_one_that_caused_the_others_is_named)
{
    for (int rank = 0; rank < 5; rank++)
        add_dead("app", rank == 4 ? SIGABRT : 0);
    expect_outcome(success, false,
                   "app (pid 104) was killed by signal 6 (Aborted), app (pid 101) ended abruptly, "
                   "app (pid 102) ended abruptly, and 2 more ended abruptly; their results stop "
                   "there");
}

TEST(a_released_runtimes_process_crashed_only_if_the_command_failed)
{
    add_dead("", 0);
    expect_outcome(success, true, "");
    expect_outcome((struct run_ending){ .exit_status = 139 }, false,
                   "the command failed with status 139, and a measured process ended abruptly; its "
                   "results stop there");
    assert_true(run.rows[0]->row.incomplete);
}

TEST(exec_is_a_clean_end)
{
    add_dead("wrapper", 0)->state = PROCESS_REPLACED;
    expect_outcome((struct run_ending){ .exit_status = 1 }, true,
                   "the command failed with status 1");
}

TEST(a_dead_helper_matters_only_if_it_would_have_had_regions)
{
    struct run_process *helper = add_dead("yes", SIGPIPE);

    REGION(add_process("app", "dbi"), "a", .time = 100);
    expect_outcome(success, true, "");
    helper->info.has_regions = true;
    expect_outcome(success, false,
                   "yes (pid 100) was killed by signal 13 (Broken pipe); its results stop there");
}

TEST(a_process_that_outlives_the_command_is_named)
{
    add_dead("daemon", 0)->state = PROCESS_RUNNING;
    expect_outcome(success, false,
                   "1 measured process had not finished when the command ended; make the command "
                   "wait for its background jobs. It is daemon (pid 100)");
}

/* It lives for 3 s, and its own code runs for `busy_ms` of that. */
static struct run_process *add_parent(const char *backend, uint64_t busy_ms, uint64_t flops)
{
    struct run_process *parent = add_process("parent", backend);

    parent->info.started_programs = true;
    WHOLE(parent, .time = 3000, .off_cpu = 3000 - busy_ms, .flops = flops);
    return parent;
}

static struct run_process *add_child(const char *backend)
{
    struct run_process *child = add_process("child", backend);

    WHOLE(child, .start = 2000, .time = 1000, .flops = 1000000);
    return child;
}

TEST(a_process_that_only_launched_gets_no_rank)
{
    CODE(add_parent("dbi", 60, 100), "poll", .time = 60, .flops = 100);
    CODE(add_child("dbi"), "kernel", .start = 2000, .time = 1000, .flops = 1000000);
    make_points(AGGREGATE_RANK, 1, 1);
    expect_point(0, "rank0", 1000000, 1);
    make_points(AGGREGATE_FUNCTION, 1, 2);
    expect_point(0, "kernel", 1000000, 1);
    run_drop_launchers(&run);
    assert_int_equal(run.row_count, 2);
}

TEST(a_driver_that_computes_stays_with_flops_or_without)
{
    add_parent("dbi", 1, 101);
    add_parent("dbi", 61, 0);
    add_child("dbi");
    make_points(AGGREGATE_RANK, 1, 3);
}

TEST(so_does_a_launcher_that_is_all_there_is)
{
    add_parent("dbi", 1, 0);
    make_points(AGGREGATE_RANK, 1, 1);
    add_child("dbi");
    make_points(AGGREGATE_RANK, 1, 1);
    expect_point(0, "rank0", 1000000, 1);
}

TEST(a_native_pass_has_the_ranks_of_the_counted_one)
{
    add_parent("dbi", 1, 0);
    add_parent("dbi", 1, 5000);
    add_child("dbi");
    add_parent("clock", 100, 0)->info.pass = 1;
    add_parent("clock", 1, 0)->info.pass = 1;
    add_child("clock")->info.pass = 1;
    make_points(AGGREGATE_RANK, 2, 2);
    expect_point(0, "rank0", 5000, 3);
    expect_point(1, "rank1", 1000000, 1);
}

TEST(a_launcher_keeps_its_warning_and_makes_no_rank_missing)
{
    struct run_process *launcher = add_parent("dbi", 1, 0), *child = add_child("dbi");

    launcher->state = PROCESS_VANISHED;
    launcher->info.rank = 0;
    child->info.rank = 1;
    launcher->info.world_size = child->info.world_size = 2;
    make_points(AGGREGATE_RANK, 1, 1);
    run_drop_launchers(&run);
    expect_outcome(success, false, "parent (pid 100) ended abruptly; its results stop there");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        RUN_TEST(a_crash_in_a_pipeline_is_named_with_its_signal),
        RUN_TEST(a_death_that_ends_the_command_gets_one_warning),
        RUN_TEST(of_many_deaths_the_one_that_caused_the_others_is_named),
        RUN_TEST(a_released_runtimes_process_crashed_only_if_the_command_failed),
        RUN_TEST(exec_is_a_clean_end),
        RUN_TEST(a_dead_helper_matters_only_if_it_would_have_had_regions),
        RUN_TEST(a_process_that_outlives_the_command_is_named),
        RUN_TEST(a_process_that_only_launched_gets_no_rank),
        RUN_TEST(a_driver_that_computes_stays_with_flops_or_without),
        RUN_TEST(so_does_a_launcher_that_is_all_there_is),
        RUN_TEST(a_native_pass_has_the_ranks_of_the_counted_one),
        RUN_TEST(a_launcher_keeps_its_warning_and_makes_no_rank_missing),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
