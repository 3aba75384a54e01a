/* The sites that a thread spends its time in, and what its windows have seen of each. A site is
 * watched once for each path of regions that it runs on. All of this needs the lock of the rows. */
#pragma once

#include "preload/ledger/rows.h"
#include "preload/observer/schedule.h"

enum { WATCH_CAPACITY = 1024 };

/* How much of a cache's contents a window has seen. Until it has seen all, a line that it has not
 * seen may still be a hit. */
enum warmth { WARMTH_NONE, WARMTH_PRIVATE, WARMTH_ALL, WARMTH_COUNT };

/* The counts of the window under way. Each group has the instructions that it is a count of. */
struct sighting {
    double instructions;
    double traffic_instructions[WARMTH_COUNT];
    float traffic[WARMTH_COUNT][OBSERVED_CHAIN];
    double flow_instructions, operand_instructions;
    double replayed_instructions; /* of all sites, in the batches that were replayed for this one */
    /* The predictor starts untrained, so these two forget earlier batches by and by. */
    double branch_instructions, branch_misses;
    double values[OBSERVED_COUNT]; /* of the groups other than traffic */
    uint64_t replayed_ns;          /* monotonic */
};

struct progress {
    uint64_t time_ns, instructions;
};

struct watch {
    struct ledger_row *row;
    site_id site;
    struct progress older_mark, newer_mark;
    uint64_t marked_ns;   /* monotonic, of the newer one */
    uint64_t credited_ns; /* the part of its row's time that stands for work in windows */
    uint32_t window;      /* the last that it ran in */
    double pace_ns;       /* the time of an instruction, just before that window */
    /* As of its newest observation: */
    struct progress observed_at;
    uint64_t measured_ns;
    double observed_pace_ns;
    uint32_t fair_looks; /* in its present phase */
    bool is_fully_known; /* so that a longer window would add nothing */

    struct sighting sighting;
    /* Its newest observation stands for all instructions since; the sums are for those before. */
    struct observation newest;
    uint64_t newest_from[OBSERVED_GROUP_COUNT];
    double earlier_sums[OBSERVED_COUNT];
};

struct watches {
    uint32_t count;
    struct watch items[WATCH_CAPACITY];
};

/* The watch of a site on the present path. NULL if the site has had too little time to tell its
 * pace, or there is no room. */
struct watch *watches_find(struct watches *watches, struct row_table *rows, site_id site);

/* After the thread's counters have been collected and its samples taken. */
void watch_update(struct watch *watch, uint64_t now_ns);

enum urgency watch_urgency(const struct watch *watch, uint64_t thread_age_ns);

/* At the site's first work in a window. */
void watch_begin_sighting(struct watch *watch, uint32_t window);

/* Whether so much of its time is estimated that it should be in no window for now. */
bool watch_is_overdrawn(const struct watch *watch);

/* Whether the sighting so far agrees with what is known, so that a longer one would add little. */
bool watch_is_confirmed(const struct watch *watch);

/* Takes the sighting into the observation, and writes that to the ledger. */
void watch_end_sighting(struct watch *watch, const struct culprit culprits[CULPRIT_COUNT]);
