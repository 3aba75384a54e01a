/* A thread's translated code, and the tables that lead into and out of it. Code is known by its
 * offset in the cache. When anything is full, everything but the stubs is thrown away. */
#pragma once

#include <stdbool.h>

#include "preload/engine/assembler.h"
#include "preload/engine/counters.h"

/* At scale 1. */
enum {
    CODE_SIZE = 4 << 20,
    STATE_MAP_CAPACITY = 1 << 19,
    FRAGMENT_CAPACITY = 1 << 15,
    SIDE_TRACE_CAPACITY = 1 << 12,
    LINK_CAPACITY = 1 << 15,
    LITERAL_CAPACITY = 1 << 14,
    FRAGMENT_BUCKETS = 1 << 14,
};

/* The most instructions in a fragment, with an allowance for its entry and its end. */
enum { TRACE_LENGTH_MAX = 256, TRACE_STEPS_MAX = TRACE_LENGTH_MAX + 8 };

enum {
    BRANCH_TABLE_SIZE = 1 << 16, /* indexed by the low word of the target */
};

/* Code is translated once for each mode that it runs in. Inside MPI and OpenMP libraries, and in
 * libc when they call it, it counts nothing. In a window, code that counts also logs; and the other
 * code has a copy that leads back to that. */
enum mode { MODE_COUNTED, MODE_UNCOUNTED, MODE_OBSERVED, MODE_UNCOUNTED_IN_WINDOW, MODE_COUNT };

static inline bool mode_counts(enum mode mode)
{
    return mode == MODE_COUNTED || mode == MODE_OBSERVED;
}

static inline bool mode_is_in_window(enum mode mode)
{
    return mode >= MODE_OBSERVED;
}

static inline enum mode mode_for(bool counts, bool is_in_window)
{
    if (is_in_window)
        return counts ? MODE_OBSERVED : MODE_UNCOUNTED_IN_WINDOW;
    return counts ? MODE_COUNTED : MODE_UNCOUNTED;
}

/* Why code has come to the dispatcher. */
enum dispatch_request {
    REQUEST_LOOKUP,
    REQUEST_LINK,
    REQUEST_SYSCALL,
    REQUEST_START_RECORDING, /* at a fragment that has become hot */
    REQUEST_RECORD,
    REQUEST_SIMULATE,        /* a log is full */
    REQUEST_SIMULATE_REPEAT, /* before a long string instruction */
    REQUEST_CHANGED,         /* generated code is no longer what was translated */
};

enum pc_source {
    PC_IN_MAP,
    PC_IN_TARGET,  /* the engine's target slot has it */
    PC_IN_REQUEST, /* the state map of the request under way has it, and the mode */
};

/* A state map can stand for a whole run of instructions that were copied as they are. The program
 * counter then moves with the offset, and the part of the run that has been done may have a cost.
 */
enum copies { NO_COPIES, FREE_COPIES, CHARGED_COPIES };

/* How to get the program's own state from the machine's, at each instruction from `offset` up to
 * the next state map. This is what lets a signal arrive anywhere. */
struct state_map {
    uint32_t offset;
    union {
        charge_id pending; /* of what has run since a counter was last bumped */
        uint32_t subject;  /* of a request: the jump to link, or the fragment that has become hot */
    };
    uint64_t pc;
    site_id code_site; /* for a sample of the time */
    uint16_t spilled;  /* a bit for each register whose value is in its slot */
    uint16_t pc_source : 2;
    uint16_t mode : 2;
    uint16_t request : 3;
    uint16_t copies : 2;
    uint16_t repeating : 1;  /* a string instruction's repetitions are not yet counted */
    uint16_t is_request : 1; /* it has a subject in place of a pending price */
    uint16_t is_slowed : 1;  /* by a window's logging, so a sample of it says nothing */
} __attribute__((packed));

struct fragment {
    uintptr_t pc;
    uint32_t countdown; /* the counter of its entries, until it is hot */
    uint32_t offset;
    uint32_t next; /* in its bucket; 1 + an index, or 0 */
    site_id code_site;
    site_id entered_call; /* if it is where the program enters MPI or OpenMP */
    uint8_t mode;
    bool in_branch_table[MODE_COUNT];
    bool is_cold : 1;        /* it counts down, and will get new code */
    bool is_loop : 1;        /* that code leads back to its start */
    bool is_interpreter : 1; /* it soon branches by a pointer, as an interpreter's loop does */
    uint8_t attempts : 4;    /* to record its path */
    uint32_t first_link;     /* while it is cold; 1 + an index, or 0 */
    uint32_t side_trace;     /* that it is the start of; likewise */
};

/* Where a side exit of a hot trace leads once it is hot itself. Its branch then goes straight to a
 * trace of its own, which counts the path before it too. */
struct side_trace {
    uint32_t jump;
    charge_id price;
    tally_id operations;
    uint16_t spilled;
};

/* The offsets of the code that outlasts a flush. */
struct stubs {
    uint32_t dispatcher; /* saves the program's state and calls dispatch */
    uint32_t miss;       /* where an indirect branch to an unknown target ends */
    uint32_t resume;     /* goes on at the target slot, with all registers live */
};

struct cache {
    struct assembler code;
    struct stubs stubs[MODE_COUNT];
    uint32_t stubs_size, stub_state_map_count;
    uint32_t state_map_count, fragment_count, link_count, side_trace_count, literal_count;
    uint32_t scale; /* a power of two */
    uint32_t *fragment_buckets;
    struct fragment *fragments;
    struct fragment_link {
        uint32_t jump, next;
    } * links;
    struct side_trace *side_traces;
    uint64_t *literals;
    struct state_map *state_maps;
    /* For indirect branches: the newest of a chain of target checks, as a distance from the mode's
     * miss stub. So zero is a miss, and zeroing the table is safe from any thread. */
    _Alignas(4096) uint32_t branch_tables[MODE_COUNT][BRANCH_TABLE_SIZE];
};

/* What cache_place_tables takes at scale 1. */
#define CACHE_TABLES_SIZE                                                                          \
    (STATE_MAP_CAPACITY * sizeof(struct state_map) +                                               \
     LINK_CAPACITY * sizeof(struct fragment_link) + FRAGMENT_BUCKETS * sizeof(uint32_t) +          \
     SIDE_TRACE_CAPACITY * sizeof(struct side_trace) +                                             \
     FRAGMENT_CAPACITY * sizeof(struct fragment) + LITERAL_CAPACITY * sizeof(uint64_t))

void cache_place_tables(struct cache *cache, struct table_space *space);

/* Maps the code at `address`, which is reserved already. Returns 0 or -ENOMEM. */
int cache_map(struct cache *cache, void *address);

/* Whether the largest hot fragment would fit, and a cold one after it. */
bool cache_has_room(const struct cache *cache);
void cache_flush(struct cache *cache);

/* From any thread. Makes the owner's next indirect branch or return come to the dispatcher. */
void cache_forget_branches(struct cache *cache);

/* Has the code of windows translated anew. The thread must not go on in the old code. */
void cache_forget_windows(struct cache *cache);

struct fragment *cache_find(struct cache *cache, uintptr_t pc, enum mode mode);
struct fragment *cache_add(struct cache *cache, uintptr_t pc, enum mode mode);

/* Adds the fragment that starts a side trace, which cache_find does not find. It needs room. */
struct fragment *cache_add_side_trace(struct cache *cache, uintptr_t pc, enum mode mode,
                                      struct side_trace side_trace);

static inline bool cache_has_room_for_side_trace(const struct cache *cache)
{
    return cache->side_trace_count < SIDE_TRACE_CAPACITY * cache->scale &&
           cache->fragment_count + 1 < FRAGMENT_CAPACITY * cache->scale;
}

/* Points `jump` to the fragment, and later to the fragment's new code. */
void cache_link(struct cache *cache, uint32_t jump, struct fragment *fragment);
void cache_move_links(struct cache *cache, struct fragment *fragment);

/* Where code can read `value`. */
const uint64_t *cache_literal(struct cache *cache, uint64_t value);

/* Applies `map` from the next instruction that is written. */
void cache_add_state_map(struct cache *cache, struct state_map map);
const struct state_map *cache_state_map_at(const struct cache *cache, uint32_t offset);

static inline bool cache_contains(const struct cache *cache, uintptr_t address)
{
    return address - (uintptr_t)cache->code.executable < cache->code.offset;
}
