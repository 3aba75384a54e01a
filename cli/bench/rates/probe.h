/* A probe is a kernel that is timed for one of the machine's rates. */
#pragma once

#include "cli/bench/kernels/rate_patterns.h"
#include "cli/bench/plan/measurement.h"
#include "cli/bench/process/program.h"
#include "cli/bench/process/runner.h"

enum probe_kind {
    PROBE_PATTERN,     /* a rate_pattern */
    PROBE_INSTRUCTION, /* a roof's kernel in L1, for the time of one of its instructions */
    PROBE_STREAM,      /* a roof's kernel in a level, for the time of a line */
    PROBE_BRANCHES,
    PROBE_RANDOM_WALK,
    PROBE_STRIDED_WALK,
    PROBE_PAIR, /* of threads */
};

struct probe {
    size_t rate; /* its MACHINE_RATE_INDEX */
    enum probe_kind kind;
    /* The rate is what the probe before this one takes longer, for the same operations. */
    bool is_baseline;
    /* Its median visit counts, as its best would be that of a lucky moment. */
    bool takes_median;
    const struct rate_pattern *pattern; /* of PROBE_PATTERN */
    struct kernel kernel;               /* of the next two kinds */
    uint32_t operand_bytes;             /* the same */
    enum roof_level level;              /* that holds its data */
    struct timing_request request;
    double operations; /* that its rate counts, in a pass */
    struct timing timing;
};

struct probes {
    struct probe *items;
    size_t count;
    size_t link_function, width_functions[ISA_COUNT]; /* in the program */
};

#define FOR_EACH_PROBE(name, list)                                                                 \
    for (struct probe * (name) = (list)->items; (name) < (list)->items + (list)->count; (name)++)

/* These two return 0, or -errno after logging. */

/* Lists every probe that a CPU of the family might run on these levels (a bit for each), and adds
 * their code to the program. The walks come after the other probes of one thread, and those of a
 * pair last. The caller frees `probes->items`. */
int probes_generate(struct probes *probes, struct program *program,
                    const struct family_patterns *family, uint32_t levels);

/* Keeps for each rate the first probe that runs. */
int probes_keep_runnable(struct probes *probes, const struct program *program,
                         struct runner *runner);
