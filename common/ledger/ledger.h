/* The ledger: the memory in which a process keeps its totals.
 *
 * It is a shared mapping of a file wherever possible, so the totals outlive a crash, SIGKILL or
 * exec without a crash handler in the program. The host's sender reads it, and so does
 * `carm profile` when its command has ended. The process holds an flock on it until it is gone.
 *
 * A header is followed by entries that are only ever appended. Both sides come from one build on
 * one machine, so the layout is no storage format. */
#pragma once

#include <stdatomic.h>

#include "common/measurement/evidence.h"
#include "common/measurement/measurement.h"

#define LEDGER_MAGIC UINT64_C(0x3247444c4d524143) /* "CARMLDG2" */
#define LEDGER_FILE_PREFIX "ledger-"

enum { LEDGER_ALIGNMENT = 64 }; /* of entries: no two threads write to one cache line */

enum ledger_ending { LEDGER_NOT_ENDED, LEDGER_EXITED, LEDGER_CALLS_EXEC };

struct ledger_header {
    _Atomic uint64_t magic; /* set last */
    uint64_t run_id;
    uint64_t epoch_offset_ns; /* added to a monotonic time, gives the time since the Unix epoch */
    _Atomic uint64_t used;    /* bytes, header included; the entries below it are whole */
    _Atomic uint32_t ending;  /* enum ledger_ending */
    bool may_exit_unseen;     /* by a system call of its own, as Go does; it counts nothing */
    uint64_t slice_start_ns, slice_end_ns; /* monotonic; both 0 if all of the time is measured */
    /* The sender writes these two. */
    _Atomic uint32_t is_handed_over; /* a futex: the last totals are with a collector, or spooled */
    _Atomic uint64_t seen_alive_ns;  /* monotonic */
    char program[256], command[1024]; /* which name a run that has no launcher */
    struct process_info process;
};

enum {
    LEDGER_FIRST_ENTRY =
        (sizeof(struct ledger_header) + LEDGER_ALIGNMENT - 1) / LEDGER_ALIGNMENT * LEDGER_ALIGNMENT
};

enum ledger_entry_kind {
    LEDGER_THREAD = 1,
    LEDGER_ROW,
    LEDGER_NOTICE,
    LEDGER_OBSERVATION,
    LEDGER_CALL
};

/* A running thread brings its part of the ledger up to date after this much CPU time. */
#define LEDGER_CHECKPOINT_PERIOD_NS UINT64_C(100000000)

struct ledger_entry {
    uint32_t size;
    enum ledger_entry_kind kind;
    _Atomic uint32_t version; /* odd while its one writer changes the entry */
};

struct ledger_thread {
    struct ledger_entry entry;
    struct thread_info info;
    /* The newest look at the thread's counters, which gives its open regions their progress. */
    struct reading latest;
    uint64_t latest_ns; /* monotonic */
    bool has_timer;     /* which renews that look whenever the thread has run for a while */
};

struct ledger_row {
    struct ledger_entry entry;
    uint32_t thread_offset;              /* of its ledger_thread, from the header */
    uint32_t parent_offset;              /* likewise, of the enclosing region's row; or 0 */
    uint32_t observation_offset;         /* likewise, of a code row's ledger_observation; or 0 */
    uint32_t key, next_in_bucket, watch; /* the writer's own */
    uint8_t open, incomplete;
    uint8_t kind;    /* enum row_kind; any other value hides the row */
    uint8_t is_busy; /* for a whole row */
    uint64_t calls;
    uint64_t first_ns, last_ns; /* monotonic */
    struct reading totals;      /* of the calls that ended */
    union {
        struct reading start;             /* of the open call */
        uint64_t operations[CLASS_COUNT]; /* of a code row, which is never open */
    };
    char name[];
};

/* It changes as a part of its row. */
struct ledger_observation {
    struct ledger_entry entry;
    struct observation observation;
};

struct ledger_call {
    struct ledger_entry entry;
    uint32_t parent_offset;  /* from the header; 0 for the outermost */
    uint32_t next_in_bucket; /* these two are the writer's own */
    uint32_t kind;           /* enum call_kind */
    uint64_t key;
    uint64_t samples;
    char site[];
};

struct ledger_notice {
    struct ledger_entry entry;
    struct notice notice;
};

static inline void ledger_entry_begin_change(struct ledger_entry *entry)
{
    uint32_t version = atomic_load_explicit(&entry->version, memory_order_relaxed);

    atomic_store_explicit(&entry->version, version | 1, memory_order_relaxed);
    atomic_thread_fence(memory_order_release);
}

static inline void ledger_entry_end_change(struct ledger_entry *entry)
{
    uint32_t version = atomic_load_explicit(&entry->version, memory_order_relaxed);

    atomic_store_explicit(&entry->version, version + 1, memory_order_release);
}
