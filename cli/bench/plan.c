#include "cli/bench/plan.h"

#include <math.h>

#include "cli/bench/output/progress.h"
#include "cli/bench/sizes.h"
#include "common/base/array.h"
#include "common/console/units.h"

struct planner {
    const struct request *request;
    const struct topology *topology;
    uint64_t memory_bytes;
    struct jobs *jobs;
    bool lacks_memory;
};

static void add(struct planner *planner, struct job job)
{
    planner->lacks_memory |= ARRAY_APPEND(planner->jobs->items, planner->jobs->count, job) != 0;
}

static const struct type_patterns *patterns_for(const struct kernel *kernel)
{
    return &patterns_of(kernel->isa)->types[kernel->type];
}

static bool has_operation(const struct planner *planner, const struct job *job,
                          enum operation operation)
{
    return set_has(planner->request->operations, operation == OP_FMA_ADD ? OP_FMA : operation) &&
           patterns_for(&job->kernel)->operations[operation];
}

static void add_arithmetic(struct planner *planner, struct job job)
{
    kernel_shape_arithmetic(&job.kernel);
    for (; job.kernel.operation < OP_COUNT; job.kernel.operation++) {
        if (has_operation(planner, &job, job.kernel.operation))
            add(planner, job);
    }
}

/* What --mem-layouts says of the level, or else the topology file. */
static enum layout asked_layout(const struct planner *planner, enum roof_level level)
{
    const struct number_list *asked = &planner->request->layouts;
    size_t place = level == LEVEL_DRAM ? planner->topology->cache_count : level;
    enum layout layout = LAYOUT_AUTO;

    if (asked->count)
        layout = asked->items[asked->count > 1 ? place : 0];
    return layout == LAYOUT_AUTO ? planner->topology->layouts[level] : layout;
}

static enum layout automatic_layout(const struct request *request, enum roof_level level)
{
    /* A change of layout would put a step into a sweep's curve that is no cache's. */
    if (request->test == TEST_SWEEP)
        return LAYOUT_SPLIT;
    for (size_t i = 0; i < request->levels.count; i++) {
        if (request->levels.items[i] > level)
            return LAYOUT_SINGLE;
    }
    return LAYOUT_SPLIT;
}

static void give_data(const struct planner *planner, struct job *job, enum roof_level level,
                      uint64_t bytes)
{
    job->level = level;
    job->size_bytes = bytes;
    job->exceeds_caches = size_exceeds_caches(planner->topology, bytes, job->threads);
    job->kernel.layout = asked_layout(planner, level);
    job->layout_is_auto = job->kernel.layout == LAYOUT_AUTO;
    if (job->layout_is_auto)
        job->kernel.layout = automatic_layout(planner->request, level);
    kernel_shape_memory(&job->kernel);
}

/* Programs that update an array in place, as daxpy and scaling do, spare the read that allocates
 * a stored line, and so pass the usual roof of every level that has lines to allocate. */
static void add_in_place(struct planner *planner, struct job job)
{
    if (job.level == LEVEL_L1 || job.kernel.pattern.loads != 2 || job.kernel.pattern.stores != 1)
        return;
    job.kernel.layout = LAYOUT_SPLIT;
    job.layout_is_auto = false;
    for (uint32_t loads = 2; loads >= 1; loads--) {
        job.kernel.pattern = (struct access_pattern){ loads, 1, .in_place = true };
        kernel_shape_memory(&job.kernel);
        add(planner, job);
    }
}

static void add_mixed(struct planner *planner, struct job job)
{
    const struct request *request = planner->request;
    const double *ends = request->intensities.ends;
    uint32_t count = request->intensity_count;

    job.kernel.interleaving = request->interleaving;
    for (; job.kernel.operation < OP_FMA_ADD; job.kernel.operation++) {
        if (!has_operation(planner, &job, job.kernel.operation))
            continue;
        for (job.point = 0; job.point < count; job.point++) {
            job.intensity =
                ends[0] * pow(ends[1] / ends[0], job.point / (count > 1 ? count - 1.0 : 1));
            kernel_shape_mixed(&job.kernel, job.intensity);
            add(planner, job);
        }
    }
}

static void add_levels(struct planner *planner, struct job job)
{
    const struct request *request = planner->request;

    for (size_t i = 0; i < request->levels.count; i++) {
        enum roof_level level = request->levels.items[i];
        uint64_t asked = i < request->sizes.count ? request->sizes.items[i] : 0;

        job.size_is_auto = !asked;
        for (size_t j = 0; j < request->patterns.count; j++) {
            job.kernel.pattern = request->patterns.items[j];
            give_data(planner, &job, level,
                      asked
                          ?: size_for_level(planner->topology, level, job.threads,
                                            planner->memory_bytes));
            if (request->test == TEST_MIXED) {
                add_mixed(planner, job);
            } else {
                add(planner, job);
                add_in_place(planner, job);
            }
        }
    }
}

static void add_sweep(struct planner *planner, struct job job)
{
    job.is_sweep = true;
    job.kernel.pattern = planner->request->patterns.items[0];
    for (; job.point < SWEEP_POINTS; job.point++) {
        uint64_t bytes =
            size_for_sweep(planner->topology, job.point, job.threads, planner->memory_bytes);

        give_data(planner, &job, level_holding(planner->topology, bytes, job.threads), bytes);
        add(planner, job);
    }
}

static void add_roof(struct planner *planner, struct job job)
{
    enum test test = planner->request->test;

    if (!patterns_for(&job.kernel)->load)
        return;
    if (test == TEST_ROOFLINE || test == TEST_ARITHMETIC)
        add_arithmetic(planner, job);
    if (test == TEST_SWEEP)
        add_sweep(planner, job);
    else if (test != TEST_ARITHMETIC)
        add_levels(planner, job);
}

static void name_what_is_lacking(const struct request *request, const struct kernel *kernel)
{
    const char *isa = isa_names[kernel->isa], *type = data_type_names[kernel->type];

    if (!patterns_for(kernel)->load) {
        log_warning("skipping %s %s: the ISA has no arithmetic on that type", isa, type);
        return;
    }
    if (request->test == TEST_MEMORY || request->test == TEST_SWEEP)
        return;
    for (enum operation operation = 0; operation < OP_FMA_ADD; operation++) {
        if (set_has(request->operations, operation) && !patterns_for(kernel)->operations[operation])
            log_warning("skipping %s %s %s: the ISA has no such instruction", isa, type,
                        operation_names[operation]);
    }
}

static void add_team(struct planner *planner, const struct family_patterns *family, size_t team)
{
    const struct request *request = planner->request;
    struct job job = { .threads = (uint32_t)request->threads.items[team],
                       .kernel = { .vector = request->vector, .interleaving = { 1, 1 } } };

    for (unsigned isa = ISA_COUNT; isa-- > 0;) {
        if (!patterns_of(isa) || patterns_of(isa)->family != family ||
            (request->isas && !set_has(request->isas, isa)))
            continue;
        job.kernel.isa = isa;
        for (job.kernel.type = 0; job.kernel.type < TYPE_COUNT; job.kernel.type++) {
            if (!set_has(request->types, job.kernel.type))
                continue;
            if (team == 0)
                name_what_is_lacking(request, &job.kernel);
            add_roof(planner, job);
        }
    }
}

static int check_memory(const struct planner *planner, const struct job *job)
{
    const struct topology *topology = planner->topology;
    uint64_t gap = planner->request->buffer_gap;

    if ((double)(job->size_bytes + gap) * job->threads > 0.9 * (double)planner->memory_bytes) {
        report_error("%u x %s of data do not fit in the %s of memory that this process may use",
                     job->threads, size_format(job->size_bytes + gap).text,
                     size_format(planner->memory_bytes).text);
        log_hint("choose smaller --mem-test-sizes or a smaller --per-thread-buffer-gap");
        return -1;
    }
    if (job->level == LEVEL_DRAM && job->size_is_auto &&
        level_holding(topology, job->size_bytes / 2, job->threads) != LEVEL_DRAM) {
        report_error("the %s of memory that this process may use is too little to leave the caches",
                     size_format(planner->memory_bytes).text);
        log_hint("raise the memory limit, or leave DRAM out of --mem-target");
        return -1;
    }
    return 0;
}

int plan_jobs(const struct request *request, const struct topology *topology,
              const struct family_patterns *family, uint64_t memory_bytes, struct jobs *jobs)
{
    struct planner planner = { request, topology, memory_bytes, jobs, false };
    bool is_cramped = false;

    for (size_t team = 0; team < request->threads.count; team++)
        add_team(&planner, family, team);
    if (planner.lacks_memory) {
        report_error("out of memory");
        return -1;
    }
    for (struct job *job = jobs->items; job < jobs_end(jobs); job++) {
        if (check_memory(&planner, job))
            return -1;
        is_cramped |= job->level == LEVEL_DRAM && job->size_is_auto && topology->cache_count &&
                      !job->exceeds_caches;
    }
    if (is_cramped)
        log_warning(
            "with only %s of memory, the caches hold a part of DRAM's data and raise its roof",
            size_format(memory_bytes).text);
    return 0;
}
