/* What `carm benchmark` was asked for. An empty set or list, or a 0, leaves the choice to carm. */
#pragma once

#include "cli/bench/kernels/kernel.h"
#include "cli/bench/progress/progress.h"

enum benchmark_test { TEST_ROOFLINE, TEST_ARITHMETIC, TEST_MEMORY, TEST_MIXED, TEST_SWEEP };
enum benchmark_format { FORMAT_TABLE, FORMAT_PLOT, FORMAT_JSONL, FORMAT_CSV };
enum rates_choice { RATES_AUTO, RATES_YES, RATES_NO };

extern const char *const test_names[];

enum { LIST_MAX = 256 };

struct number_list {
    uint64_t items[LIST_MAX];
    size_t count;
};

struct pattern_list {
    struct access_pattern items[LIST_MAX];
    size_t count;
};

struct range {
    double ends[2];
    size_t count;
};

struct benchmark_config {
    enum benchmark_test test;
    enum rates_choice rates;                   /* plan_resolve leaves no RATES_AUTO */
    uint32_t isas, types, operations, formats; /* a bit for each member of the enum */
    struct number_list threads;
    struct number_list levels;  /* enum roof_level, or LEVEL_COUNT for all */
    struct number_list sizes;   /* bytes per thread, one for each selected level */
    struct number_list layouts; /* enum layout, one for each level of the machine */
    struct pattern_list patterns;
    uint32_t operations_per_pass;
    uint64_t buffer_gap;
    double seconds_per_measurement;
    struct range intensities;
    uint32_t intensity_count;
    struct interleaving interleaving;
    struct vector_shape vector;
    double frequency_hz;
    bool set_frequency, interleaved_cpus, dry_run, keep_artifacts;
    const char *topology_file, *template_file, *compiler, *simulator, *name, *output_dir;
    enum progress_format progress_format;
    enum log_level verbosity;
};

static inline bool set_has(uint32_t set, unsigned member)
{
    return set >> member & 1;
}
