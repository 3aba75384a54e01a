#include "cli/bench/rates/probe.h"

#include "cli/bench/plan/config.h"
#include "cli/bench/progress/progress.h"
#include "common/base/array.h"

/* Odd numbers of lines spread over all sets of a cache. The second is more than a page of 4 KiB. */
enum { NEAR_STRIDE_LINES = 3, FAR_STRIDE_LINES = 67 };

/* Its first failure is kept, and what comes after that does nothing. */
struct probe_maker {
    struct probes *probes;
    struct program *program;
    int result;
};

static void append(struct probe_maker *maker, struct probe probe)
{
    if (maker->result == 0 && ARRAY_APPEND(maker->probes->items, maker->probes->count, probe)) {
        report_error("out of memory");
        maker->result = -ENOMEM;
    }
}

/* Takes ownership of `assembly`. */
static size_t add_code(struct probe_maker *maker, char *assembly, const char *title)
{
    size_t function = 0;

    if (maker->result == 0)
        maker->result = program_add(maker->program, assembly, title, &function);
    else
        free(assembly);
    return function;
}

static size_t add_walk_code(struct probe_maker *maker, const char *symbol)
{
    size_t function = 0;

    if (maker->result == 0)
        maker->result = program_add_walk(maker->program, symbol, &function);
    return function;
}

static void add_pattern(struct probe_maker *maker, const struct rate_pattern *pattern)
{
    struct probe probe = {
        .rate = pattern->rate,
        .kind = PROBE_PATTERN,
        .pattern = pattern,
        .level = pattern->data == DATA_IN_DRAM ? LEVEL_DRAM : LEVEL_L1,
        .request.function =
            add_code(maker, rate_assembly(pattern), machine_rate_name(pattern->rate).text),
        .request.ones = pattern->type == TYPE_F32 ? NEARLY_ONE_F32 : NEARLY_ONE_F64,
    };

    if (pattern->data == DATA_SUBNORMAL) {
        struct probe subnormal = probe;

        subnormal.request.ones = SUBNORMAL_F64;
        append(maker, subnormal);
        probe.is_baseline = true;
    }
    append(maker, probe);
}

static void add_kernel(struct probe_maker *maker, struct probe probe)
{
    probe.kernel.vector.grouping = 1;
    probe.kernel.interleaving = (struct interleaving){ 1, 1 };
    probe.request.function =
        add_code(maker, kernel_assembly(&probe.kernel), machine_rate_name(probe.rate).text);
    probe.request.ones = NEARLY_ONE_F64;
    append(maker, probe);
}

static const struct access_pattern loads_only = { .loads = 2 }, stores_only = { .stores = 1 };

static struct kernel memory_kernel(enum isa isa, enum data_type type, struct access_pattern pattern)
{
    struct kernel kernel = { .isa = isa, .type = type, .pattern = pattern, .layout = LAYOUT_SPLIT };

    kernel_shape_memory(&kernel);
    return kernel;
}

static void add_instruction(struct probe_maker *maker, size_t rate, struct kernel kernel)
{
    add_kernel(maker, (struct probe){ .rate = rate, .kind = PROBE_INSTRUCTION, .kernel = kernel });
}

static void add_operation(struct probe_maker *maker, size_t rate, enum isa isa,
                          enum operation operation)
{
    struct kernel kernel = { .isa = isa, .type = TYPE_F64, .operation = operation };

    kernel_shape_arithmetic(&kernel);
    add_instruction(maker, rate, kernel);
}

/* A vector whose length the CPU sets has no place among the widths. */
static void add_width(struct probe_maker *maker, enum isa isa)
{
    static const int width_bytes[RATE_WIDTH_COUNT] = { WIDTH_OF_ELEMENT, 16, 32, 64 };

    for (size_t width = 0; width < RATE_WIDTH_COUNT; width++) {
        if (width_bytes[width] != isa_vector_bytes(isa))
            continue;
        add_instruction(maker, MACHINE_RATE_INDEX(load[width]),
                        memory_kernel(isa, TYPE_F64, loads_only));
        add_instruction(maker, MACHINE_RATE_INDEX(store[width]),
                        memory_kernel(isa, TYPE_F64, stores_only));
        add_operation(maker, MACHINE_RATE_INDEX(fp_add[width]), isa, OP_ADD);
        add_operation(maker, MACHINE_RATE_INDEX(fp_multiply[width]), isa, OP_MUL);
        add_operation(maker, MACHINE_RATE_INDEX(fma[width]), isa, OP_FMA);
    }
    if (isa_vector_bytes(isa) != WIDTH_OF_ELEMENT)
        return;
    add_instruction(maker, MACHINE_RATE_INDEX(integer_load),
                    memory_kernel(isa, TYPE_I64, loads_only));
    add_instruction(maker, MACHINE_RATE_INDEX(integer_store),
                    memory_kernel(isa, TYPE_I64, stores_only));
}

static void add_streams(struct probe_maker *maker, enum isa isa, enum roof_level level)
{
    struct probe probe = { .kind = PROBE_STREAM, .level = level };

    probe.rate = MACHINE_RATE_INDEX(levels[level].line_read);
    probe.kernel = memory_kernel(isa, TYPE_F64, loads_only);
    add_kernel(maker, probe);
    probe.rate = MACHINE_RATE_INDEX(levels[level].line_write);
    probe.kernel = memory_kernel(isa, TYPE_F64, stores_only);
    add_kernel(maker, probe);
}

static void add_isa(struct probe_maker *maker, enum isa isa, uint32_t levels)
{
    maker->probes->width_functions[isa] = add_code(
        maker, probe_assembly(isa, (struct vector_shape){ .grouping = 1 }), isa_names[isa]);
    add_width(maker, isa);
    for (enum roof_level level = 0; level < LEVEL_COUNT; level++) {
        if (set_has(levels, level))
            add_streams(maker, isa, level);
    }
}

static void add_walk(struct probe_maker *maker, struct probe probe, const char *symbol)
{
    probe.request.function = add_walk_code(maker, symbol);
    append(maker, probe);
}

static void add_walks(struct probe_maker *maker, enum roof_level level)
{
    struct probe probe = { .kind = PROBE_RANDOM_WALK,
                           .level = level,
                           .takes_median = level == LEVEL_DRAM };

    probe.rate = MACHINE_RATE_INDEX(levels[level].load_latency);
    add_walk(maker, probe, "carm_chase");
    probe.rate = MACHINE_RATE_INDEX(levels[level].random_load);
    add_walk(maker, probe, "carm_load_at_random");
    probe.kind = PROBE_STRIDED_WALK;
    probe.rate = MACHINE_RATE_INDEX(levels[level].strided_line);
    probe.request.ones = NEAR_STRIDE_LINES;
    add_walk(maker, probe, "carm_load_with_stride");
    probe.rate = MACHINE_RATE_INDEX(levels[level].page_strided_line);
    probe.request.ones = FAR_STRIDE_LINES;
    add_walk(maker, probe, "carm_load_with_stride");
}

static void add_branches(struct probe_maker *maker)
{
    struct probe probe = { .rate = MACHINE_RATE_INDEX(branch_miss),
                           .kind = PROBE_BRANCHES,
                           .request.ones = UINT64_MAX };

    add_walk(maker, probe, "carm_branch_on_bits");
    probe.request.ones = 0;
    probe.is_baseline = true;
    add_walk(maker, probe, "carm_branch_on_bits");
}

/* Two threads are fastest when they happen not to contend. */
static void add_pairs(struct probe_maker *maker)
{
    struct probe probe = { .kind = PROBE_PAIR, .takes_median = true };

    probe.rate = MACHINE_RATE_INDEX(shared_line);
    add_walk(maker, probe, "carm_pass_line");
    probe.rate = MACHINE_RATE_INDEX(shared_store);
    add_walk(maker, probe, "carm_count_in_shared_line");
}

int probes_generate(struct probes *probes, struct program *program,
                    const struct family_patterns *family, uint32_t levels)
{
    struct probe_maker maker = { probes, program, 0 };

    for (const struct rate_pattern *pattern = family->rates; pattern && pattern->body; pattern++)
        add_pattern(&maker, pattern);
    for (unsigned isa = ISA_COUNT; isa-- > 0;) {
        if (patterns_of(isa) && patterns_of(isa)->family == family)
            add_isa(&maker, isa, levels);
    }
    add_branches(&maker);
    probes->link_function = add_walk_code(&maker, "carm_link_lines");
    for (enum roof_level level = 0; level < LEVEL_COUNT; level++) {
        if (set_has(levels, level))
            add_walks(&maker, level);
    }
    add_pairs(&maker);
    return maker.result;
}

static int try_function(const struct program *program, struct runner *runner, size_t function,
                        bool *runs, uint64_t *returned)
{
    *runs = false;
    if (program->functions[function].is_rejected)
        return 0;
    return runner_try(runner, function, runs, returned);
}

static int try_probe(const struct probes *probes, const struct program *program,
                     struct runner *runner, struct probe *probe, bool *runs)
{
    enum isa isa = probe->pattern ? probe->pattern->isa : probe->kernel.isa;
    uint64_t width = 0;

    /* The walks are plain C, and need their data or their partner. */
    *runs = program->functions[probe->request.function].is_walk;
    if (*runs)
        return 0;
    int result = try_function(program, runner, probes->width_functions[isa], runs, &width);
    if (result || !*runs)
        return result;
    if (isa_vector_bytes(isa) == WIDTH_OF_ELEMENT)
        width = data_type_bytes(probe->kernel.type);
    else if (isa_vector_bytes(isa) != WIDTH_SET_BY_CPU)
        width = (uint64_t)isa_vector_bytes(isa);
    probe->operand_bytes = (uint32_t)width;
    return try_function(program, runner, probe->request.function, runs, &width);
}

int probes_keep_runnable(struct probes *probes, const struct program *program,
                         struct runner *runner)
{
    bool is_covered[MACHINE_RATE_COUNT][2] = { 0 };
    size_t kept = 0;

    FOR_EACH_PROBE (probe, probes) {
        bool *runs = &is_covered[probe->rate][probe->is_baseline];

        if (*runs)
            continue;
        int result = try_probe(probes, program, runner, probe, runs);
        if (result)
            return result;
        if (*runs)
            probes->items[kept++] = *probe;
    }
    probes->count = kept;
    return 0;
}
