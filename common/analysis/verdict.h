/* Which roof limits a point, and how much faster the point could run under it. */
#pragma once

#include "common/points/point.h"
#include "common/roofs/scale.h"

/* A point as one host sees it, since a roof is one host's. */
struct verdict_input {
    double flops, bytes, seconds; /* of one host; NaN when missing */
    unsigned precision_bits;      /* of most FLOPs; 0 if unknown, which is taken for 64 */
    uint32_t threads;             /* on that host */
    struct usable_cpus usable;    /* where it is not known, each thread has a core */
    /* The bytes that each level served; all 0 without cache residency. */
    double level_bytes[LEVEL_COUNT];
    bool last_level_is_open; /* the last level with bytes includes all beyond it, as l3plus does */
    double mix[MIX_PART_COUNT];         /* shares; 0 or NaN when not known */
    double time_parts[TIME_PART_COUNT]; /* likewise */
    double runtime_s; /* that they add up to, even where `seconds` is not to be trusted */
    /* If `flops` stands for instructions: those of one core in a second. Else NULL. */
    const struct ceilings *instruction_peak;
};

/* The furthest level that served bytes. */
static inline enum roof_level verdict_last_level(const struct verdict_input *point)
{
    enum roof_level level = LEVEL_DRAM;

    while (level > LEVEL_L1 && !(point->level_bytes[level] > 0))
        level--;
    return level;
}

static inline enum time_part verdict_mostly(const struct verdict_input *point)
{
    return time_parts_mostly(point->time_parts, point->runtime_s);
}

/* Roofs and programs are timed at different moments, so a point can pass its roof by a little. */
#define LOW_ROOF_HEADROOM_MAX 0.9

enum verdict_status {
    VERDICT_GIVEN,
    VERDICT_NO_ROOF,    /* none of the point's precision: `carm benchmark` measures it */
    VERDICT_NO_NUMBERS, /* the point lacks FLOPs, bytes or time, or did no work */
    VERDICT_OTHER_TYPE, /* most of its FLOPs are x87 or 16-bit, for which there are no roofs */
    VERDICT_STATUS_COUNT
};

struct verdict {
    /* "L2" or "FMA" with cache residency, "at most DRAM" without. The extra ceilings are named once
     * a point passes the usual one: "at most DRAM in place". Past all of them: "above L1". If most
     * of the time was not work, what it was: "waiting". */
    char limit[48]; /* for people alone; the next two and `ceiling` have its facts */
    bool is_bound;  /* "at most" */
    bool is_above;
    /* How much faster the point would be with its own work at the roof, and the rest of its time as
     * it is. Below 1 when above every roof. */
    double headroom;
    enum isa isa; /* these three name the stored roof */
    enum data_type type;
    uint32_t roof_threads;
    bool scaled;     /* from the roof's cores to those that the point could use */
    char doubt[200]; /* a sentence on why the roof may be wrong, and what to do; or empty */
    /* If most FLOPs are narrower than the roof's: how many, and what that costs. Else empty. */
    char remark[120];

    /* The rest is not sent on the wire. The pointers are borrowed from the roofs. A share is the
     * part of the point's own work's time that this work would take at a roof. */
    const struct roof *roof;
    struct roof_scale scale;       /* to one of the point's hosts */
    double cores;                  /* that it is scaled to */
    const struct ceiling *ceiling; /* that `limit` names; NULL if the time was mostly not work */
    double compute_share, memory_share;
    double unplaced_share;   /* of the bytes whose level is not known, at the slowest level */
    const char *memory_name; /* of the ceiling that memory_share is about */
    enum roof_level level;   /* of that ceiling */
    bool has_residency;      /* else that level is the lowest one above the point */
    enum mix_part width;     /* that the remark is about */
    double narrow_share;     /* at that width, with all data in L1; 0 without a remark */
};

/* For VERDICT_OTHER_TYPE. */
static inline const char *other_type_name(uint32_t precision_bits)
{
    return precision_bits > 64 ? "x87" : "f16 or bf16";
}

struct verdict_input verdict_input_from(const struct point *point);

/* The seconds that the point would save at its roof. */
static inline double verdict_saving(const struct verdict *verdict, double seconds)
{
    return verdict->headroom > 1 ? seconds - seconds / verdict->headroom : 0;
}

/* Sets verdict->type whatever it returns, and so the limit of a point whose time was mostly not
 * work. It sets the rest with VERDICT_GIVEN. */
enum verdict_status verdict_judge(const struct roofs *roofs, const struct verdict_input *point,
                                  struct verdict *verdict);

/* The part of that which finds the roof of verdict->type for the point's threads, and scales it.
 * Returns whether there is one. */
bool verdict_choose_roof(const struct roofs *roofs, const struct verdict_input *point,
                         struct verdict *verdict);
