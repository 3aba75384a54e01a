#include "common/machine/machine.h"

#include <ctype.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "common/base/array.h"
#include "common/base/system_files.h"
#include "common/base/text.h"

enum { CACHE_LEVEL_MAX = MEMORY_LEVEL_MAX - 1 };

static uint64_t parse_cache_size(const char *text)
{
    char *unit;
    uint64_t number = strtoull(text, &unit, 10);

    switch (*unit) {
    case 'K':
        return number << 10;
    case 'M':
        return number << 20;
    case 'G':
        return number << 30;
    default:
        return number;
    }
}

static int read_cache_file(const char *root, int cpu, int index, const char *name,
                           char line[LINE_SIZE])
{
    return read_first_line(
        open_formatted("%s/sys/devices/system/cpu/cpu%d/cache/index%d/%s", root, cpu, index, name),
        line);
}

/* An instance is counted at the first online CPU that shares it. */
static void add_caches_of_cpu(const char *root, int cpu, const struct cpu_list *online,
                              struct memory_level caches[CACHE_LEVEL_MAX])
{
    char line[LINE_SIZE];
    struct cpu_list sharing;

    for (int index = 0; read_cache_file(root, cpu, index, "shared_cpu_list", line) == 0; index++) {
        bool counted = false;

        cpu_list_parse(line, &sharing);
        for (int other = 0; other < cpu; other++)
            counted |= sharing.has[other] && online->has[other];
        if (counted || read_cache_file(root, cpu, index, "type", line) != 0 ||
            text_starts_with(line, "Instruction") ||
            read_cache_file(root, cpu, index, "level", line) != 0)
            continue;
        long level = strtol(line, NULL, 10);
        if (level < 1 || level > CACHE_LEVEL_MAX)
            continue;
        struct memory_level *cache = &caches[level - 1];
        if (cache->instances == 0) {
            if (read_cache_file(root, cpu, index, "size", line) != 0)
                continue;
            snprintf(cache->name, sizeof(cache->name), "L%ld", level);
            cache->size_bytes = parse_cache_size(line);
            cache->sharing_threads = sharing.count;
        }
        cache->instances++;
    }
}

static void detect_caches(const char *root, struct machine *machine)
{
    struct memory_level caches[CACHE_LEVEL_MAX] = { 0 };
    struct cpu_list online;
    char line[LINE_SIZE];

    if (read_first_line(open_formatted("%s/sys/devices/system/cpu/online", root), line) != 0)
        return;
    cpu_list_parse(line, &online);
    for (int cpu = 0; cpu < CPU_MAX; cpu++) {
        if (online.has[cpu])
            add_caches_of_cpu(root, cpu, &online, caches);
    }
    for (size_t i = 0; i < CACHE_LEVEL_MAX; i++) {
        if (caches[i].instances)
            machine->levels[machine->level_count++] = caches[i];
    }
}

/* Sums the numbers that follow `key` at the start of a line, and closes the file. */
static uint64_t sum_field(FILE *file, const char *key)
{
    char line[LINE_SIZE];
    uint64_t sum = 0;

    if (!file)
        return 0;
    while (fgets(line, sizeof(line), file)) {
        const char *start = line + strspn(line, " \t");

        if (text_starts_with(start, key))
            sum += strtoull(start + strlen(key), NULL, 10);
    }
    fclose(file);
    return sum;
}

/* MemTotal moves with the kernel's version; the pages present do not. */
static uint64_t dram_bytes(const char *root)
{
    uint64_t pages = sum_field(open_formatted("%s/proc/zoneinfo", root), "present ");

    if (pages)
        return pages * (uint64_t)sysconf(_SC_PAGESIZE);
    uint64_t kib = sum_field(open_formatted("%s/proc/meminfo", root), "MemTotal:");
    return (kib + (1U << 19)) >> 20 << 30;
}

/* Stores the value of a "key : value" line in `value` if the key is `wanted`. */
static void take_field(const char *line, const char *wanted, char *value, size_t size)
{
    if (!text_starts_with(line, wanted))
        return;
    const char *rest = line + strlen(wanted);
    rest += strspn(rest, " \t");
    if (*rest++ != ':')
        return;
    text_copy(value, size, rest + strspn(rest, " \t"));
    for (size_t end = strlen(value); end && isspace((unsigned char)value[end - 1]); end--)
        value[end - 1] = '\0';
}

static void name_arm_cpu(const char *implementer, const char *part, struct machine *machine)
{
    static const struct {
        const char *implementer, *vendor, *part, *model_name;
    } known[] = {
        { "0x41", "ARM", "0xd4f", "ARM Neoverse V2" },
        { "0x46", "Fujitsu", "0x001", "Fujitsu A64FX" },
    };

    text_copy(machine->vendor, sizeof(machine->vendor), implementer);
    for (size_t i = 0; i < ARRAY_LENGTH(known); i++) {
        if (strcmp(implementer, known[i].implementer) != 0)
            continue;
        text_copy(machine->vendor, sizeof(machine->vendor), known[i].vendor);
        if (!*machine->model_name && strcmp(part, known[i].part) == 0)
            text_copy(machine->model_name, sizeof(machine->model_name), known[i].model_name);
    }
}

void machine_detect_cpu(const char *root, struct machine *machine)
{
    FILE *file = open_formatted("%s/proc/cpuinfo", root);
    char line[LINE_SIZE], hardware[LINE_SIZE] = "", implementer[16] = "", family[16] = "",
                          model[16] = "";
    struct utsname system;

    memset(machine, 0, sizeof(*machine));
    if (uname(&system) == 0)
        text_copy(machine->arch, sizeof(machine->arch), system.machine);
    while (file && fgets(line, sizeof(line), file) && *line != '\n') {
        take_field(line, "model name", machine->model_name, sizeof(machine->model_name));
        take_field(line, "vendor_id", machine->vendor, sizeof(machine->vendor));
        take_field(line, "Hardware", hardware, sizeof(hardware));
        take_field(line, "cpu family", family, sizeof(family));
        take_field(line, "model", model, sizeof(model));
        take_field(line, "CPU implementer", implementer, sizeof(implementer));
        take_field(line, "CPU part", model, sizeof(model));
    }
    if (file)
        fclose(file);
    machine->cpu_family = (uint32_t)strtoul(*implementer ? implementer : family, NULL, 0);
    machine->cpu_model = (uint32_t)strtoul(model, NULL, 0);
    if (*implementer)
        name_arm_cpu(implementer, model, machine);
    if (!*machine->model_name)
        text_copy(machine->model_name, sizeof(machine->model_name),
                  *hardware ? hardware : machine->arch);
}

void machine_detect(const char *root, struct machine *machine)
{
    machine_detect_cpu(root, machine);
    detect_caches(root, machine);
    machine->levels[machine->level_count++] =
        (struct memory_level){ .name = "DRAM", .size_bytes = dram_bytes(root), .instances = 1 };
}
