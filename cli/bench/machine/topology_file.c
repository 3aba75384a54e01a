/* The topology file. It uses a corner of TOML: comments, [[cache_levels]] tables, and keys with an
 * integer or a string. Anything else is refused with its line. */
#include <ctype.h>
#include <inttypes.h>
#include <sys/param.h>
#include <unistd.h>

#include "cli/bench/machine/topology.h"
#include "cli/bench/progress/progress.h"
#include "common/base/array.h"
#include "common/base/text.h"
#include "common/console/units.h"
#include "common/files/jsonl.h"

#define NO_BREAK_SPACE "\xc2\xa0"

enum { SIZE_LEAST = 1024 };

struct declared_level {
    uint64_t instances, bytes;
    enum layout layout;
};

struct declaration {
    uint64_t total_cpus, smt_degree, cpu_offset;
    struct declared_level levels[LEVEL_COUNT];
    size_t level_count;
    const char *problem; /* after a function has returned -EINVAL */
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

/* Sets `problem` to what is wrong and how to correct it. Returns -EINVAL. */
static int refuse(struct declaration *declaration, const char *problem)
{
    declaration->problem = problem;
    return -EINVAL;
}

static int read_count(struct declaration *declaration, const char *value, uint64_t least,
                      uint64_t *count)
{
    const char *c = value + (*value == '+');

    for (*count = 0; (isdigit((unsigned char)*c) || *c == '_') && *count <= CPU_COUNT_MAX; c++) {
        if (*c != '_')
            *count = *count * 10 + (uint64_t)(*c - '0');
    }
    if (*value && !*c && *count >= least && *count <= CPU_COUNT_MAX)
        return 0;
    return refuse(declaration, least ? "give a whole number from 1 to 8192"
                                     : "give a whole number from 0 to 8192");
}

static int set_level_key(struct declaration *declaration, const char *key, const char *value)
{
    struct declared_level *level = &declaration->levels[declaration->level_count - 1];

    if (strcmp(key, "instances") == 0)
        return read_count(declaration, value, 1, &level->instances);
    if (strcmp(key, "size") == 0) {
        if (!size_parse(value, &level->bytes) || level->bytes < SIZE_LEAST)
            return refuse(declaration, "give a size such as \"32KiB\", of 1 KiB or more");
        return 0;
    }
    if (strcmp(key, "layout") == 0) {
        int layout = choice_index(value, layout_names);

        if (layout < 0)
            return refuse(declaration, "a layout is \"auto\", \"single\" or \"split\"");
        level->layout = (enum layout)layout;
        return 0;
    }
    if (strcmp(key, "level") == 0)
        return 0;
    return refuse(declaration, "a level has instances, size, layout and level");
}

static int start_table(struct declaration *declaration, const char *name)
{
    if (strcmp(name, "cache_levels") != 0)
        return refuse(declaration, "the only tables are [[cache_levels]]");
    if (declaration->level_count == LEVEL_COUNT)
        return refuse(declaration, "four caches and DRAM are the most");
    declaration->level_count++;
    return 0;
}

static int read_statement(struct declaration *declaration, char *line)
{
    size_t length = strlen(line);
    char *equals = strchr(line, '=');

    if (length > 4 && text_starts_with(line, "[[") && strcmp(line + length - 2, "]]") == 0) {
        line[length - 2] = '\0';
        return start_table(declaration, unquote(trim(line + 2)));
    }
    if (!equals)
        return refuse(declaration, "write KEY = VALUE or [[cache_levels]], in UTF-8");
    /* Text that was copied from a web page has these, and they look right in a message. */
    if (strstr(line, NO_BREAK_SPACE))
        return refuse(declaration, "it has a no-break space, so type its spaces again");
    *equals = '\0';
    const char *key = unquote(trim(line)), *value = unquote(trim(equals + 1));
    if (declaration->level_count)
        return set_level_key(declaration, key, value);
    if (strcmp(key, "total_cpus") == 0)
        return read_count(declaration, value, 1, &declaration->total_cpus);
    if (strcmp(key, "smt_degree") == 0)
        return read_count(declaration, value, 1, &declaration->smt_degree);
    if (strcmp(key, "cpu_offset") == 0)
        return read_count(declaration, value, 0, &declaration->cpu_offset);
    return refuse(
        declaration,
        "only total_cpus, smt_degree and cpu_offset come before the [[cache_levels]] tables");
}

/* Logs. */
static int read_line(struct declaration *declaration, char *line, bool is_cut, const char *path,
                     size_t number)
{
    char shown[80];
    int result = 0;

    if (strchr(trim(line), '\r')) {
        report_error("%s:%zu: its lines end in CR alone; save it with LF or CRLF", path, number);
        return -EINVAL;
    }
    /* No valid value holds a #. */
    line[strcspn(line, "#")] = '\0';
    if (text_starts_with(line, BYTE_ORDER_MARK))
        line += strlen(BYTE_ORDER_MARK);
    line = trim(line);
    text_copy(shown, sizeof(shown), line);
    if (*line)
        result = read_statement(declaration, line);
    if (result == 0 && is_cut)
        result = refuse(declaration, "the line is too long, or no text");
    if (result)
        report_error("%s:%zu: cannot use '%s'; %s", path, number, shown, declaration->problem);
    return result;
}

static void skip_line(FILE *file)
{
    int c;

    do
        c = fgetc(file);
    while (c != '\n' && c != EOF);
}

/* Logs. */
static int read_lines(FILE *file, const char *path, struct declaration *declaration)
{
    char line[1024];

    for (size_t number = 1; fgets(line, sizeof(line), file); number++) {
        bool is_whole = strchr(line, '\n') || feof(file), has_comment = strchr(line, '#');

        if (!is_whole && has_comment)
            skip_line(file);
        int result = read_line(declaration, line, !is_whole && !has_comment, path, number);
        if (result)
            return result;
    }
    if (!ferror(file))
        return 0;
    report_error("cannot read %s: %s", path, strerror(errno));
    return -EIO;
}

static int check_whole(struct declaration *declaration)
{
    if (declaration->level_count < 2)
        return refuse(declaration,
                      "it needs a [[cache_levels]] table for each cache, and a last one for DRAM");
    if (!declaration->total_cpus)
        declaration->total_cpus = declaration->levels[0].instances * declaration->smt_degree;
    for (size_t i = 0; i < declaration->level_count; i++) {
        const struct declared_level *level = &declaration->levels[i];

        if (!level->instances || !level->bytes)
            return refuse(declaration, "each [[cache_levels]] table needs instances and size");
        if (level->instances * declaration->smt_degree > declaration->total_cpus)
            return refuse(
                declaration,
                "a level has more instances than there are cores (total_cpus / smt_degree)");
    }
    if (declaration->total_cpus % declaration->smt_degree)
        return refuse(declaration, "total_cpus must be a multiple of smt_degree");
    if (declaration->total_cpus > CPU_COUNT_MAX)
        return refuse(declaration, "it has more than 8192 CPUs");
    return 0;
}

/* Logs. */
static int read_declaration(const char *path, struct declaration *declaration)
{
    FILE *file = fopen(path, "re");

    if (!file) {
        int error = errno;

        report_error("cannot use %s: %s", path, strerror(error));
        return -error;
    }
    int result = read_lines(file, path, declaration);
    fclose(file);
    if (result)
        return result;
    result = check_whole(declaration);
    if (result)
        report_error("cannot use %s: %s", path, declaration->problem);
    return result;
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
    int result = read_declaration(path, &declaration);

    *topology = (struct topology){ .is_declared = true };
    if (result) {
        log_hint("'carm benchmark --emit-config FILE' writes one to start from");
        return result;
    }
    for (uint64_t i = 0; i < declaration.total_cpus; i++) {
        if (ARRAY_APPEND(topology->cpus, topology->cpu_count,
                         declared_cpu(&declaration, i, interleaved))) {
            report_error("out of memory");
            return -ENOMEM;
        }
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
    int error = errno;
    report_error("cannot write %s: %s", path, strerror(error));
    log_hint("name a new file in a writable folder: --emit-config FILE");
    return -error;
}
