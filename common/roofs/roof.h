/* A machine's roofs, built from its stored benchmark measurements. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "common/measurement/isa.h"

enum roof_level { LEVEL_L1, LEVEL_L2, LEVEL_L3, LEVEL_L4, LEVEL_DRAM, LEVEL_COUNT };

/* OP_FMA_ADD is FMAs and adds issued side by side. */
enum operation { OP_ADD, OP_MUL, OP_DIV, OP_FMA, OP_FMA_ADD, OP_COUNT };

/* As result files spell them, in the order of the enums, NULL-terminated. */
extern const char *const roof_level_names[], *const operation_names[];

/* As people read them: "add", "FMA", "FMA+add". */
extern const char *const operation_titles[];

struct access_pattern {
    uint32_t loads, stores;
    bool in_place; /* the stores go to what was just loaded */
};

static inline bool access_pattern_equal(struct access_pattern a, struct access_pattern b)
{
    return a.loads == b.loads && a.stores == b.stores && a.in_place == b.in_place;
}

enum { ACCESS_COUNT_MAX = 64, ACCESS_PATTERN_TEXT_SIZE = 32 };

/* "2:1", or "1:1 in place". */
void access_pattern_format(struct access_pattern pattern, char text[ACCESS_PATTERN_TEXT_SIZE]);

/* Reads "L:S", or "N" for N:1, into loads and stores. Either may be 0, but not both, and neither
 * may pass ACCESS_COUNT_MAX. */
bool access_pattern_parse(const char *ratio, struct access_pattern *pattern);

enum { DOUBT_SIZE = 100, TIMESTAMP_SIZE = 40 };

/* One measured rate: the peak of an operation, or the bandwidth of a level. */
struct measured_rate {
    enum isa isa;
    enum data_type type;
    uint32_t threads;
    double frequency_hz; /* the highest that the CPUs were allowed; 0 if it was not recorded */
    bool is_memory;
    enum operation operation;       /* unless is_memory */
    enum roof_level level;          /* if is_memory */
    struct access_pattern pattern;  /* if is_memory */
    double rate;                    /* operations or bytes per second, over all threads */
    char timestamp[TIMESTAMP_SIZE]; /* the greater string is the newer */
    char doubt[DOUBT_SIZE];         /* why it may be wrong, to follow "because"; empty if sound */
    /* 0 where the record does not say: the cores that its threads ran on, the instances of its
     * level that they used, and the cores that share one instance. */
    uint32_t cores, instances, sharing_cores;
};

/* Orders rates by ISA, type, threads and frequency; 0 if they belong to one roof. */
int measured_rate_compare_roofs(const struct measured_rate *a, const struct measured_rate *b);

/* Orders them by roof, then by what they measure; 0 if that is the same. */
int measured_rate_compare(const struct measured_rate *a, const struct measured_rate *b);

/* Of two that measure the same thing, negative if `a` counts rather than `b`: a sound one before a
 * doubtful one, and then the newer. */
int measured_rate_compare_trust(const struct measured_rate *a, const struct measured_rate *b);

struct ceiling {
    char name[32]; /* "FMA", "DRAM", "DRAM in place", "L2 1:0" */
    double rate;   /* 0 if it was not measured */
    bool is_memory, is_doubtful;
    struct access_pattern pattern; /* if is_memory */
};

struct ceiling ceiling_of(const struct measured_rate *measured);

/* `usual` is the line that carm-roofline draws: the best single operation, or a level at two loads
 * per store. `highest` is the best that anything reached, and may be the same. */
struct ceilings {
    struct ceiling usual, highest;
};

struct roof {
    enum isa isa;
    enum data_type type;
    uint32_t threads;
    struct ceilings compute, memory[LEVEL_COUNT];
    double frequency_hz;
    uint32_t cores; /* that its threads ran on; 0 if that was not recorded */
    /* Whether more cores would have to share the level's instances that were measured. */
    bool is_shared[LEVEL_COUNT];
    char doubt[DOUBT_SIZE]; /* of a ceiling that verdicts rest on; empty if all those are sound */
};

static inline uint32_t roof_cores(const struct roof *roof)
{
    return roof->cores ? roof->cores : roof->threads;
}

struct roofs {
    struct roof *items;
    size_t count;
    struct machine_rates *rates; /* owned, or NULL; read them through roofs_rates of rates.h */
};

/* Makes a roof of each ISA, type and thread count that has both a peak and a bandwidth. Of rates
 * that measure the same thing the newest sound one counts, and on a tie the first. Of roofs that
 * differ only in their frequency, the sound one with the newest rate counts. Returns 0, or -ENOMEM
 * with `roofs` empty. */
int roofs_build(const struct measured_rate *rates, size_t count, struct roofs *roofs);

void roofs_free(struct roofs *roofs);

/* Drops the roofs of other ISAs, for each type that `isa` has a roof of. */
void roofs_prefer_isa(struct roofs *roofs, enum isa isa);

/* The roof of `type` with the nearest thread count (the smaller on a tie), and among those the
 * highest peak. A doubtful one gives way to any sound one of its ISA. Borrowed; NULL if there is
 * none of that type. */
const struct roof *roofs_nearest(const struct roofs *roofs, enum data_type type, uint32_t threads);

/* The highest sound roof with the type and threads of `like`, and that isa_vector_bytes; or NULL.
 */
const struct roof *roofs_of_width(const struct roofs *roofs, const struct roof *like,
                                  int vector_bytes);
