/* A thread's observer, as the files of this folder share it. */
#pragma once

#include "preload/observer/code.h"
#include "preload/observer/first_level.h"
#include "preload/observer/observer.h"
#include "preload/observer/predictor.h"
#include "preload/observer/reuse.h"
#include "preload/observer/watch.h"

/* Finds the value that a series has most often, if one has the majority. */
struct vote {
    int64_t value;
    uint32_t lead;
};

static inline void vote_for(struct vote *vote, int64_t value)
{
    if (vote->lead == 0)
        vote->value = value;
    if (vote->value == value)
        vote->lead++;
    else
        vote->lead--;
}

/* What an instruction did in the replayed batches of the window under way. */
struct behaviour {
    uint32_t executions;
    uint32_t chain_visits, segment, segment_visits;
    uint32_t escapes; /* uses of its result other than to add to it */
    uint32_t branch_misses;

    uint32_t accesses, last_use;
    uint32_t misses[MISS_PATTERN_COUNT];
    uint32_t shared_stores;
    uint32_t runs; /* that ended, of accesses at its stride */
    int32_t conflicts;
    uint64_t last_address, run_start, lowest, highest;
    int64_t last_step;
    struct vote stride, outer_stride; /* the second from the start of a run to that of the next */
};

/* Instructions that a core can have under way. */
enum { REORDER_LENGTH = 224 };
enum { REPLAYED_MAX = 1 << 16, STORE_PLACES = 1 << 11, RECENT_DIVISORS = 4 };

/* Instructions are numbered from 1 as they are replayed, and 0 is none. */
struct value {
    uint32_t ready;      /* in cycles, with all data in L1 and no limit on a cycle's instructions */
    uint32_t miss_ready; /* in misses, where only irregular ones take time */
    uint32_t producer;
    uint32_t origin;   /* the FP arithmetic that it is a copy of */
    uint32_t identity; /* the same for all copies of a value */
};

struct dataflow {
    uint32_t count, batch_start, segment_count;
    struct value registers[REGISTER_NUMBERS];
    struct stored_value {
        uint64_t address;
        struct value value;
    } stores[STORE_PLACES];
    struct value retired, retirements[REORDER_LENGTH];
    uint32_t miss_floor; /* before which nothing after a mispredicted branch can start */
    /* The last irregular misses. Another load of such a line waits for it too. */
    struct arrival {
        uint32_t line, miss_ready;
    } arrivals[64];
    uint32_t divisors[RECENT_DIVISORS], division_count;
    uint32_t iteration_ends[256]; /* by site, roughly: its newest loop branch */
    /* Of the batch, each with what it waited for. */
    struct replayed {
        uint32_t awaited;
        instruction_id id;
        uint8_t memory_link; /* enum chain_link; LINK_MOVE for none */
        bool awaited_room : 1, awaited_store : 1;
    } replayed[REPLAYED_MAX];
};

/* A site's part of the batch at hand. */
struct batch_site {
    site_id site;
    uint32_t instructions;
    struct watch *watch; /* NULL if it has none */
};

enum { BATCH_SITES_MAX = 256 };

struct window {
    uint32_t number;
    uint64_t opened_ns;
    uint64_t elapsed_ns, credit_ns, unpaced_credit_ns, replay_ns, replay_max_ns;
    uint64_t words, warm_words;
    uint32_t marked_footprint;
    uint64_t growing_until_words;
    bool replayed_last_batch;
    uint32_t access_count; /* that were replayed */
    instruction_id branch; /* that was replayed last, if has_branch */
    bool has_branch;
    uint32_t branch_miss_ready;
    uint32_t sighted_count;
    struct watch *sighted[WATCH_CAPACITY];
};

struct observer {
    struct row_table *rows;
    instruction_formatter *format;
    uint16_t writer; /* tells it from the process's others */
    uint64_t made_ns;
    double mean_pace_ns; /* for sites that have none of their own */
    struct window window;

    uint64_t batch_instructions;
    uint32_t batch_site_count;
    struct batch_site batch_sites[BATCH_SITES_MAX];
    uint8_t batch_index[SITE_CAPACITY]; /* valid if the batch's site there is that one */
    uint32_t batch_paths[LOG_WORDS + LOG_OVERRUN_WORDS];
    struct sighting unwatched; /* takes what nobody wants to know */

    struct first_level first_level;
    struct predictor predictor;
    struct dataflow dataflow;
    struct reuse_model reuse;
    struct watches watches;
    struct observed_code code;
    struct behaviour behaviours[INSTRUCTION_CAPACITY];
};

/* The sizes of this machine's data caches, in bytes. The last is that of the largest. */
extern uint64_t observer_cache_bytes[PRIVATE_LEVELS + 1];

/* Whether other threads of the process have observers too. */
bool observer_has_company(void);

unsigned observers_count(void);
unsigned observers_add_one(void); /* returns how many there were */

/* Where a site's counts of the batch at hand go. */
static inline struct sighting *sighting_of(struct observer *observer, site_id site)
{
    uint8_t index = observer->batch_index[site];
    const struct batch_site *found = &observer->batch_sites[index];

    return index < observer->batch_site_count && found->site == site && found->watch
               ? &found->watch->sighting
               : &observer->unwatched;
}

/* traffic.c: follows a sample of the lines through the reuse model. */
void traffic_begin_window(struct observer *observer, unsigned thread_count);
enum warmth traffic_warmth(struct observer *observer);
void traffic_follow(struct observer *observer, uint64_t word, enum warmth warmth);
void traffic_follow_string(struct observer *observer, const struct string_access *string,
                           enum warmth warmth);

/* accesses.c: returns whether the access is an irregular miss of L1. */
bool accesses_replay(struct observer *observer, instruction_id id, uint64_t address);

/* dataflow.c. `address` is that of the instruction's first access. Returns when it is done, in
 * misses. */
uint32_t dataflow_replay(struct observer *observer, instruction_id id, uint64_t address,
                         unsigned irregular_misses);
void dataflow_end_batch(struct observer *observer);

/* replay.c: takes each instruction of a batch through the models of a core. */
void replay_end_window(struct observer *observer);
void replay_batch(struct observer *observer, const uint64_t *words, size_t count, uint64_t now_ns);

/* culprits.c: from the behaviour of the window under way. */
void culprits_find(const struct observer *observer, site_id site,
                   struct culprit culprits[CULPRIT_COUNT]);
