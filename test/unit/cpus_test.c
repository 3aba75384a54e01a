/* The CPUs that a process, and a point's threads, could use. */
#include <ftw.h>
#include <stdio.h>

#include "common/analysis/verdict.h"
#include "common/files/folder.h"
#include "test/unit/made_run.h"

static char root[32];

static void new_root(void)
{
    strcpy(root, "/tmp/carm-test-XXXXXX");
    assert_non_null(mkdtemp(root));
}

static void write_file(const char *folder, const char *name, const char *text)
{
    char *path = text_format("%s/%s", root, folder), *file_path = text_format("%s/%s", path, name);

    assert_int_equal(results_make_folder(path), 0);
    FILE *file = fopen(file_path, "w");
    assert_non_null(file);
    fputs(text, file);
    fclose(file);
    free(file_path);
    free(path);
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *place)
{
    (void)status, (void)kind, (void)place;
    return remove(path);
}

static void remove_root(void)
{
    assert_int_equal(nftw(root, remove_entry, 8, FTW_DEPTH), 0);
}

TEST(the_lowest_quota_above_a_process_counts)
{
    new_root();
    assert_int_equal(cpu_quota_read(root).millicpus, 0);
    write_file("proc/self", "cgroup", "0::/job/step/task\n");
    write_file("sys/fs/cgroup/job/step/task", "cpu.max", "max 100000\n");
    assert_int_equal(cpu_quota_read(root).millicpus, 0);
    write_file("sys/fs/cgroup/job/step", "cpu.max", "400000 100000\n");
    write_file("sys/fs/cgroup/job", "cpu.max", "75000 50000\n");
    struct cpu_quota first = cpu_quota_read(root);
    assert_int_equal(first.millicpus, 1500);
    write_file("proc/self", "cgroup", "0::/job/other\n");
    assert_true(cpu_quota_read(root).group == first.group);
    remove_root();
}

TEST(a_quota_of_the_first_cgroup_version_counts_too)
{
    new_root();
    write_file("proc/self", "cgroup", "5:cpuset:/big\n4:cpu,cpuacct:/box\n0::/\n");
    write_file("sys/fs/cgroup/cpu", "cpu.cfs_quota_us", "-1\n");
    write_file("sys/fs/cgroup/cpu", "cpu.cfs_period_us", "100000\n");
    write_file("sys/fs/cgroup/cpu/box", "cpu.cfs_quota_us", "50000\n");
    write_file("sys/fs/cgroup/cpu/box", "cpu.cfs_period_us", "100000\n");
    assert_int_equal(cpu_quota_read(root).millicpus, 500);
    remove_root();
}

TEST(smt_siblings_are_one_core)
{
    static struct core_table cores;
    const uint64_t mask[] = { 0x6, 0x2 }; /* CPUs 1, 2 and 65 */

    new_root();
    write_file("sys/devices/system/cpu/cpu1/topology", "thread_siblings_list", "1,65\n");
    write_file("sys/devices/system/cpu/cpu65/topology", "thread_siblings_list", "1,65\n");
    struct affinity affinity = affinity_from_mask(root, &cores, mask, 2);
    assert_memory_equal(&affinity, (&(struct affinity){ { 1, 65, 3 }, { 1, 2, 2 } }),
                        sizeof(affinity));
    remove_root();
}

static struct affinity on_cpus(uint16_t first, uint16_t last)
{
    struct number_range range = { first, last, (uint16_t)(last - first + 1) };

    return (struct affinity){ range, range };
}

/* It is on the CPU for `cpu_ms` of 900 ms. */
static void add_thread(struct run_process *process, uint32_t number, uint64_t cpu_ms,
                       struct affinity affinity)
{
    REGION(process, "a", .thread = number, .time = 900, .off_cpu = 900 - cpu_ms, .flops = 1000)
        ->row.thread.affinity = affinity;
}

static void expect_usable(double cpus, double cores)
{
    make_points(AGGREGATE_GLOBAL, 1, 1);
    assert_value(points.items[0].usable.cpus, cpus);
    assert_value(points.items[0].usable.cores, cores);
    clean_up(NULL);
}

TEST(threads_share_the_cpus_of_their_affinity)
{
    struct run_process *process = add_process("app", "dbi");

    for (uint32_t thread = 0; thread < 9; thread++)
        add_thread(process, thread, 200, on_cpus(0, 1));
    make_points(AGGREGATE_GLOBAL, 1, 1);
    /* All the time off the CPU went to the other eight. */
    assert_value(verdict_input_from(points.items).time_parts[TIME_OWN], 0.9);
    expect_usable(2, 2);

    process = add_process("app", "dbi");
    add_thread(process, 0, 200, on_cpus(0, 7));
    add_thread(process, 1, 200, on_cpus(3, 3));
    add_thread(process, 2, 200, on_cpus(3, 3));
    expect_usable(2, 2);
}

TEST(ranks_share_a_cpu_a_core_or_a_quota)
{
    for (int rank = 0; rank < 2; rank++)
        add_thread(add_process("app", "dbi"), 0, 450, on_cpus(5, 5));
    expect_usable(1, 1);

    add_thread(add_process("app", "dbi"), 0, 900, on_cpus(5, 5));
    add_thread(add_process("app", "dbi"), 0, 900, (struct affinity){ { 69, 69, 1 }, { 5, 5, 1 } });
    expect_usable(2, 1);

    for (uint64_t rank = 0; rank < 4; rank++) {
        struct run_process *process = add_process("app", "dbi");

        process->info.quota = (struct cpu_quota){ 750, rank / 2 };
        add_thread(process, 0, 300, on_cpus(0, 63));
    }
    expect_usable(1.5, 1.5);
}

TEST(what_threads_used_they_could_use_and_nothing_is_guessed)
{
    for (int rank = 0; rank < 2; rank++)
        add_thread(add_process("app", "dbi"), 0, 900, on_cpus(5, 5));
    expect_usable(2, 2);

    add_thread(add_process("app", "dbi"), 0, 450, on_cpus(5, 5));
    add_thread(add_process("app", "dbi"), 0, 450, (struct affinity){ 0 });
    expect_usable(0, 0);
}

TEST(processes_that_start_in_turn_on_one_cpu_last_as_long_as_all_turns)
{
    /* Each runs alone for 300 ms, and both share the 600 ms between. */
    for (uint64_t rank = 0; rank < 2; rank++) {
        WHOLE(add_process("app", "dbi"), .start = 300 * rank, .time = 900, .off_cpu = 300,
              .flops = 1000)
            ->row.thread.affinity = on_cpus(0, 0);
    }
    make_points(AGGREGATE_GLOBAL, 1, 1);
    assert_value(points.items[0].runtime_s, 1.2);
    expect_usable(1, 1);
}

TEST(a_function_whose_threads_took_turns_lasts_as_long_as_all_turns)
{
    struct run_process *process = add_process("app", "dbi");

    /* Four threads get 200 ms each of one CPU, and all sleep for 100 ms. */
    for (uint32_t thread = 0; thread < 4; thread++) {
        WHOLE(process, .thread = thread, .time = 900, .off_cpu = 700, .flops = 1000)
            ->row.thread.affinity = on_cpus(0, 0);
        CODE(process, "f", .thread = thread, .time = 200, .flops = 1000)->row.thread.affinity =
            on_cpus(0, 0);
    }
    make_points(AGGREGATE_FUNCTION, 1, 3);
    expect_point(0, "f", 4000, 0.8);
    expect_point(1, "(off the CPU)", 0, 0.1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        RUN_TEST(the_lowest_quota_above_a_process_counts),
        RUN_TEST(a_quota_of_the_first_cgroup_version_counts_too),
        RUN_TEST(smt_siblings_are_one_core),
        RUN_TEST(threads_share_the_cpus_of_their_affinity),
        RUN_TEST(ranks_share_a_cpu_a_core_or_a_quota),
        RUN_TEST(what_threads_used_they_could_use_and_nothing_is_guessed),
        RUN_TEST(processes_that_start_in_turn_on_one_cpu_last_as_long_as_all_turns),
        RUN_TEST(a_function_whose_threads_took_turns_lasts_as_long_as_all_turns),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
