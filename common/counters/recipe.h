/* Which hardware events give FLOPs, accesses and cache misses on a family of CPUs. A recipe is a
 * table, so adding a CPU means adding rows. */
#pragma once

#include "common/machine/machine.h"
#include "common/measurement/measurement.h"

/* As a width: that of one lane. */
enum { WIDTH_SCALAR_BITS = 1 };

enum recipe_flag {
    /* It counts instructions, not FLOPs: the weight is for each lane of the declared data type. */
    RECIPE_PER_LANE = 1 << 0,
    RECIPE_PER_128_BITS = 1 << 1, /* of the SVE vector length */
    RECIPE_ESTIMATE = 1 << 2,     /* it counts more than arithmetic, or more than retires */
    /* It can take the place of the events whose unit masks it includes, to save counters. It gets
     * its weights and widths from those. A recipe has the least harmful ones first. */
    RECIPE_SHARED = 1 << 3,
    RECIPE_IF_ROOM = 1 << 4,          /* a correction, which gets a counter only if one is spare */
    RECIPE_OMITS_PREFETCHES = 1 << 5, /* of misses */
};

struct recipe_event {
    const char *name; /* libpfm4's, or a PAPI preset; NULL ends a table */
    uint64_t code;    /* attr.config, for when libpfm4 does not know the CPU */
    enum event_role role;
    int32_t weight;          /* FLOPs for each count; for the other roles 1, or -1 to subtract */
    int32_t most_weight;     /* if a count may stand for more than that; else 0 */
    uint32_t precision_bits; /* 0: any */
    uint32_t width_bits;     /* WIDTH_SCALAR_BITS, a vector's, or 0: any */
    unsigned flags;
    /* For each role, only the events of the lowest rank that all work are used. */
    unsigned rank;
};

/* CPUID's family and a range of models; on Arm, the implementer and part numbers. */
struct cpu_range {
    const char *vendor; /* NULL ends a list */
    uint32_t family, first_model, last_model;
};

enum event_source { EVENTS_RAW, EVENTS_SOFTWARE, EVENTS_PAPI_PRESETS };

struct recipe {
    const char *family;           /* for people; NULL ends a list */
    const char *const *pmus;      /* libpfm4's names for it, NULL-terminated */
    const struct cpu_range *cpus; /* to know it without libpfm4; may be NULL */
    /* Most useful first, which decides what goes when counters are short. */
    const struct recipe_event *events;
    enum event_source source;
    uint32_t line_bytes;         /* 0: 64 */
    uint32_t vector_bits;        /* the most that one instruction loads, SVE aside; 0: 512 */
    uint32_t widest_access_bits; /* wider operands take several accesses; 0: no limit */
    uint32_t whole_access_bits;  /* wider operands may or may not; 0: no limit */
    bool pairs_flop_counters;    /* its FLOP event reads low unless the kernel gives it two */
    bool misses_flop_kinds;      /* some arithmetic has no event */
    const char *caveat;          /* for a warning, or NULL */
};

extern const struct recipe intel_recipes[], amd_recipes[], arm_recipes[], generic_recipes[];

/* Steps through every recipe: pass NULL for the first. Returns NULL after the last. */
const struct recipe *recipe_next(const struct recipe *previous);

/* These return NULL when there is none. */
const struct recipe *recipe_for_pmu(const char *name);
const struct recipe *recipe_for_cpu(const struct machine *machine);

/* The CPU's model decides where it can, since libpfm4 takes a CPU that is newer than itself for an
 * older one: 4.12 calls Zen 4 a Zen 3. `libpfm_name` may be empty. */
const struct recipe *recipe_choose(const struct machine *machine, const char *libpfm_name);

#define RECIPE_PMUS(...) ((const char *const[]){ __VA_ARGS__, NULL })
#define RECIPE_CPUS(...) ((const struct cpu_range[]){ __VA_ARGS__, { 0 } })
#define RECIPE_EVENTS(...) ((const struct recipe_event[]){ __VA_ARGS__, { 0 } })

/* Rows. */
#define RECIPE_ROW(event_name, event_code, event_role, ...)                                        \
    {                                                                                              \
        .name = (event_name), .code = (event_code), .role = (event_role), .weight = __VA_ARGS__    \
    }
#define SHARED(name, code, role) RECIPE_ROW(name, code, role, 1, .flags = RECIPE_SHARED)
#define ACCESSES(name, code) RECIPE_ROW(name, code, EVENT_ACCESSES, 1)
#define MISSES(level, name, code) RECIPE_ROW(name, code, EVENT_L##level##_MISSES, 1)
#define FLOPS(name, code, weight, precision, width, row_flags)                                     \
    RECIPE_ROW(name, code, EVENT_FLOPS, weight, .precision_bits = (precision),                     \
               .width_bits = (width), .flags = (row_flags))
