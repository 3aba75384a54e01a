/* The topology file. It uses a corner of TOML: comments, [[cache_levels]] tables, and keys with an
 * integer or a string. Anything else is refused with its line. */
#include <ctype.h>
#include <inttypes.h>
#include <sys/param.h>
#include <unistd.h>

#include "cli/bench/machine/topology.h"
#include "cli/bench/output/progress.h"
#include "common/base/array.h"
#include "common/base/text.h"
#include "common/console/units.h"

enum { SIZE_LEAST = 1024 };

struct declared_level {
    uint64_t instances, bytes;
    enum layout layout;
};

struct declaration {
    uint64_t total_cpus, smt_degree, cpu_offset;
    struct declared_level levels[LEVEL_COUNT];
    size_t level_count;
};

static char *trim(char *text)
{
    text += strspn(text, " \t");
    for (size_t end = strlen(text); end && isspace((unsigned char)text[end - 1]); end--)
        text[end - 1] = '\0';
    return text;
}

static char *unquote(char *text)
{
    size_t length = strlen(text);

    if (length < 2 || !strchr("\"'", *text) || text[length - 1] != *text)
        return text;
    text[length - 1] = '\0';
    return text + 1;
}

/* The functions that return `const char *` return what is wrong, or NULL. */

static const char *read_count(const char *value, uint64_t least, uint64_t *count)
{
    *count = 0;
    for (const char *c = value + (*value == '+'); *c && *count <= CPU_COUNT_MAX; c++) {
        if (*c != '_')
            *count = isdigit((unsigned char)*c) ? *count * 10 + (uint64_t)(*c - '0') : UINT32_MAX;
    }
    if (*value && *count >= least && *count <= CPU_COUNT_MAX)
        return NULL;
    return least ? "give a whole number from 1 to 8192" : "give a whole number from 0 to 8192";
}

static const char *set_level_key(struct declared_level *level, const char *key, const char *value)
{
    if (strcmp(key, "instances") == 0)
        return read_count(value, 1, &level->instances);
    if (strcmp(key, "size") == 0)
        return size_parse(value, &level->bytes) && level->bytes >= SIZE_LEAST
                   ? NULL
                   : "give a size such as \"32KiB\", of 1 KiB or more";
    if (strcmp(key, "layout") != 0)
        return strcmp(key, "level") == 0 ? NULL : "a level has instances, size, layout and level";
    for (level->layout = 0; layout_names[level->layout]; level->layout++) {
        if (strcmp(value, layout_names[level->layout]) == 0)
            return NULL;
    }
    return "a layout is \"auto\", \"single\" or \"split\"";
}

static const char *read_statement(struct declaration *declaration, char *line)
{
    size_t length = strlen(line);
    char *equals = strchr(line, '=');

    if (length > 4 && text_starts_with(line, "[[") && strcmp(line + length - 2, "]]") == 0) {
        line[length - 2] = '\0';
        if (strcmp(unquote(trim(line + 2)), "cache_levels") != 0)
            return "the only tables are [[cache_levels]]";
        return ++declaration->level_count > LEVEL_COUNT ? "four caches and DRAM are the most"
                                                        : NULL;
    }
    if (!equals)
        return "write KEY = VALUE or [[cache_levels]], in UTF-8";
    *equals = '\0';
    const char *key = unquote(trim(line)), *value = unquote(trim(equals + 1));
    if (declaration->level_count)
        return set_level_key(&declaration->levels[declaration->level_count - 1], key, value);
    if (strcmp(key, "total_cpus") == 0)
        return read_count(value, 1, &declaration->total_cpus);
    if (strcmp(key, "smt_degree") == 0)
        return read_count(value, 1, &declaration->smt_degree);
    if (strcmp(key, "cpu_offset") == 0)
        return read_count(value, 0, &declaration->cpu_offset);
    return "only total_cpus, smt_degree and cpu_offset come before the [[cache_levels]] tables";
}

static int read_declaration(FILE *file, const char *path, struct declaration *declaration)
{
    char line[1024], shown[80];

    for (size_t number = 1; fgets(line, sizeof(line), file); number++) {
        bool is_whole = strchr(line, '\n') || feof(file), has_comment = strchr(line, '#');

        for (int c = 0; !is_whole && has_comment && c != '\n' && c != EOF;)
            c = fgetc(file);
        /* No valid value holds a #. */
        line[strcspn(line, "#")] = '\0';
        char *statement = trim(line + (text_starts_with(line, "\xef\xbb\xbf") ? 3 : 0));
        text_copy(shown, sizeof(shown), statement);
        const char *problem = *statement ? read_statement(declaration, statement) : NULL;
        if (problem || !(is_whole || has_comment)) {
            report_error("%s:%zu: cannot use '%s'; %s", path, number, shown,
                         problem ?: "the line is too long, or no text");
            return -1;
        }
    }
    if (ferror(file))
        report_error("cannot read %s: %s", path, strerror(errno));
    return ferror(file) ? -1 : 0;
}

static const char *check_whole(struct declaration *declaration)
{
    if (declaration->level_count < 2)
        return "it needs a [[cache_levels]] table for each cache, and a last one for DRAM";
    if (!declaration->total_cpus)
        declaration->total_cpus = declaration->levels[0].instances * declaration->smt_degree;
    for (size_t i = 0; i < declaration->level_count; i++) {
        const struct declared_level *level = &declaration->levels[i];

        if (!level->instances || !level->bytes)
            return "each [[cache_levels]] table needs instances and size";
        if (level->instances * declaration->smt_degree > declaration->total_cpus)
            return "a level has more instances than there are cores (total_cpus / smt_degree)";
    }
    if (declaration->total_cpus % declaration->smt_degree)
        return "total_cpus must be a multiple of smt_degree";
    return declaration->total_cpus > CPU_COUNT_MAX ? "it has more than 8192 CPUs" : NULL;
}

/* As Linux numbers them: one CPU of every core, then the cores' second ones. */
static struct cpu declared_cpu(const struct declaration *declaration, uint64_t index,
                               bool interleaved)
{
    uint64_t cores = declaration->total_cpus / declaration->smt_degree, core = index % cores;
    uint64_t nodes = declaration->levels[declaration->level_count - 1].instances;
    struct cpu cpu = { .number = (uint32_t)(declaration->cpu_offset + index),
                       .core = (uint32_t)core };
    /* Its place if the cores were numbered node by node. */
    uint64_t place = interleaved ? core % nodes * cores / nodes + core / nodes : core;

    cpu.node = (uint32_t)(place * nodes / cores);
    for (size_t i = 0; i + 1 < declaration->level_count; i++) {
        cpu.cache[i] = (uint32_t)(place * declaration->levels[i].instances / cores);
        cpu.cache_bytes[i] = declaration->levels[i].bytes;
    }
    return cpu;
}

static void adopt_levels(const struct declaration *declaration, struct topology *topology,
                         struct machine *machine)
{
    machine->level_count = declaration->level_count;
    topology->cache_count = declaration->level_count - 1;
    for (size_t i = 0; i < declaration->level_count; i++) {
        const struct declared_level *level = &declaration->levels[i];
        enum roof_level name = i < topology->cache_count ? (enum roof_level)i : LEVEL_DRAM;

        machine->levels[i] = (struct memory_level){ .size_bytes = level->bytes,
                                                    .instances = (uint32_t)level->instances };
        text_copy(machine->levels[i].name, sizeof(machine->levels[i].name), roof_level_names[name]);
        topology->layouts[name] = level->layout;
        if (name == LEVEL_DRAM)
            topology->dram_bytes = level->bytes * level->instances;
        else
            machine->levels[i].sharing_threads = declaration->total_cpus / level->instances;
    }
}

int topology_read(const char *path, bool interleaved, struct topology *topology,
                  struct machine *machine)
{
    struct declaration declaration = { .smt_degree = 1 };
    FILE *file = fopen(path, "re");
    int result = file ? read_declaration(file, path, &declaration) : -1;
    const char *problem = !file ? strerror(errno) : result ? NULL : check_whole(&declaration);

    *topology = (struct topology){ .is_declared = true };
    if (file)
        fclose(file);
    for (uint64_t i = 0; !result && !problem && i < declaration.total_cpus; i++) {
        if (ARRAY_APPEND(topology->cpus, topology->cpu_count,
                         declared_cpu(&declaration, i, interleaved)))
            problem = strerror(ENOMEM);
    }
    if (problem)
        report_error("cannot use %s: %s", path, problem);
    if (problem || result) {
        log_hint("'carm benchmark --emit-config FILE' writes one to start from");
        return -1;
    }
    adopt_levels(&declaration, topology, machine);
    return 0;
}

static void write_level(FILE *file, const struct memory_level *level)
{
    static const char *const units[] = { "B", "KiB", "MiB", "GiB" };
    uint64_t size = level->size_bytes;
    size_t unit = 0;

    for (; size % 1024 == 0 && unit + 1 < ARRAY_LENGTH(units); unit++)
        size /= 1024;
    fprintf(file, "\n[[cache_levels]] # %s\ninstances = %u\nsize = \"%" PRIu64 "%s\"\n",
            level->name, level->instances, size, units[unit]);
}

int topology_write_template(const char *path, const struct machine *machine)
{
    long cpus = sysconf(_SC_NPROCESSORS_ONLN);
    const struct memory_level example = { "example", 32 << 10, (uint32_t)cpus, 1 };
    FILE *file = fopen(path, "wxe");

    if (file) {
        fprintf(file,
                "# For carm benchmark --topology-config.\n"
                "total_cpus = %ld\nsmt_degree = %u # CPUs per core\n"
                "cpu_offset = 0 # the number of the first CPU\n\n"
                "# One table for each cache, from L1 outwards, and a last one for DRAM. A size is\n"
                "# that of one instance. A table may also set layout = \"single\" or \"split\".\n",
                cpus, MAX(machine->levels[0].sharing_threads, 1));
        if (machine->level_count < 2)
            write_level(file, &example);
        for (size_t i = 0; i < machine->level_count; i++)
            write_level(file, &machine->levels[i]);
    }
    if (file && fclose(file) == 0) {
        log_info("wrote %s; edit it, and pass it to --topology-config", path);
        return 0;
    }
    report_error("cannot write %s: %s", path, strerror(errno));
    log_hint("name a new file in a writable folder: --emit-config FILE");
    return -1;
}
