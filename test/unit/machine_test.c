#include <ftw.h>
#include <libgen.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "common/base/text.h"
#include "common/counters/recipe.h"
#include "common/files/folder.h"
#include "common/machine/name.h"
#include "test/unit/unit.h"

static char root[32];

static int make_root(void **state)
{
    (void)state;
    text_copy(root, sizeof(root), "/tmp/carm-test-XXXXXX");
    return mkdtemp(root) ? 0 : -1;
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *place)
{
    (void)status, (void)type, (void)place;
    return remove(path);
}

static int remove_root(void **state)
{
    (void)state;
    return nftw(root, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
}

static void write_file(const char *name, const char *line)
{
    char *path = text_format("%s/%s", root, name), *folder = strdup(path);

    assert_int_equal(results_make_folder(dirname(folder)), 0);
    assert_int_equal(results_append_line(path, line), 0);
    free(folder);
    free(path);
}

static void write_cache(int cpu, int index, const char *level, const char *type, const char *size,
                        const char *sharing)
{
    const char *names[] = { "level", "type", "size", "shared_cpu_list" };
    const char *values[] = { level, type, size, sharing };

    for (size_t i = 0; i < 4; i++) {
        char *name =
            text_format("sys/devices/system/cpu/cpu%d/cache/index%d/%s", cpu, index, names[i]);

        write_file(name, values[i]);
        free(name);
    }
}

/* 16 cores with 2 threads each, and an L3 for every 4 cores. */
TEST(a_machine_gets_the_folder_that_carm_roofline_gives_it)
{
    struct machine machine;
    struct machine_name name;
    char text[128];

    write_file("proc/cpuinfo",
               "vendor_id\t: AuthenticAMD\ncpu family\t: 25\nmodel\t\t: 1\n"
               "model name\t: AMD EPYC 7313P 16-Core Processor  \n\nmodel name\t: other");
    long pages = 137321467904 / sysconf(_SC_PAGESIZE);
    snprintf(text, sizeof(text), "Node 0\n        present  1000\nNode 1\n        present  %ld",
             pages - 1000);
    write_file("proc/zoneinfo", text);
    write_file("sys/devices/system/cpu/online", "0-31");
    for (int cpu = 0; cpu < 32; cpu++) {
        int core = cpu % 16, group = core / 4 * 4;

        snprintf(text, sizeof(text), "%d,%d", core, core + 16);
        write_cache(cpu, 0, "1", "Instruction", "64K", text);
        write_cache(cpu, 1, "1", "Data", "32K", text);
        write_cache(cpu, 2, "2", "Unified", "512K", text);
        snprintf(text, sizeof(text), "%d-%d,%d-%d", group, group + 3, group + 16, group + 19);
        write_cache(cpu, 3, "3", "Unified", "32768K", text);
    }
    machine_detect(root, &machine);
    assert_string_equal(recipe_for_cpu(&machine)->family, "Zen 3");
    text_copy(machine.arch, sizeof(machine.arch), "x86_64");
    machine_name_derive(&machine, &name);
    assert_string_equal(name.hash_input, "arch=x86_64;vendor=AuthenticAMD;levels=L1:32768:16:2|"
                                         "L2:524288:16:2|L3:33554432:4:8|DRAM:137321467904:1:0");
    assert_string_equal(name.folder, "EPYC-7313P-16-Core-Processor_1f3e9c12");
}

TEST(an_arm_machine_without_sysfs_is_named_by_its_part)
{
    struct machine machine;

    write_file("proc/cpuinfo", "CPU implementer\t: 0x41\nCPU part\t: 0xd4f");
    write_file("proc/meminfo", "MemTotal:       16400000 kB");
    machine_detect(root, &machine);
    assert_string_equal(machine.vendor, "ARM");
    assert_string_equal(recipe_for_cpu(&machine)->pmus[0], "arm_n2");
    assert_string_equal(machine.model_name, "ARM Neoverse V2");
    assert_int_equal(machine.level_count, 1);
    assert_true(machine.levels[0].size_bytes == UINT64_C(16) << 30);
}

static void expect_short_name(const char *model, const char *expected)
{
    struct machine machine = { 0 };
    struct machine_name name;

    text_copy(machine.model_name, sizeof(machine.model_name), model);
    machine_name_derive(&machine, &name);
    name.folder[strcspn(name.folder, "_")] = '\0';
    assert_string_equal(name.folder, expected);
}

TEST(model_names_are_shortened)
{
    expect_short_name("Intel(R) Xeon(R) Gold 6326 CPU @ 2.90GHz", "Xeon-Gold-6326-CPU-290GHz");
    expect_short_name("AMD Ryzen 7 5800H With Radeon Graphics", "Ryzen-7-5800H");
    expect_short_name("12345678901234567890123456789 cut", "12345678901234567890123456789");
    expect_short_name("../..", "unknown");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup_teardown(a_machine_gets_the_folder_that_carm_roofline_gives_it,
                                        make_root, remove_root),
        cmocka_unit_test_setup_teardown(an_arm_machine_without_sysfs_is_named_by_its_part,
                                        make_root, remove_root),
        cmocka_unit_test(model_names_are_shortened),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
