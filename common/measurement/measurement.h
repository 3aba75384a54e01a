/* What the runtime measures, as the ledger, the wire and the collector all see it. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "common/machine/cpus.h"
#include "common/measurement/evidence.h"

enum {
    REGION_NAME_MAX = 1024, /* bytes */
    REGION_DEPTH_MAX = 256,
    REGIONS_PER_THREAD_MAX = 65536,
    EVENT_MAX = 32, /* no stored or sent form depends on it */
    NOTICE_DETAIL_SIZE = 400,
    HOST_NAME_SIZE = 72,
    PROCESS_NAME_SIZE = 48,
    WORLD_SIZE_MAX = 1 << 24,
    UNKNOWN_NUMBER = -1, /* a rank or OpenMP thread number that nothing gave */
};

enum event_role {
    EVENT_FLOPS,
    EVENT_BYTES_LOADED,
    EVENT_BYTES_STORED,
    EVENT_UNPRICED_INSTRUCTIONS, /* ran, but their FLOPs or bytes are not known */
    EVENT_ACCESSES,              /* loads and stores of unknown size */
    EVENT_OPERANDS,              /* FP operations of one width, counted only for that */
    EVENT_L1_MISSES,
    EVENT_L2_MISSES,
    EVENT_L3_MISSES,
    EVENT_FUSED_FLOPS, /* the part of the FLOPs that FMAs did */
    EVENT_OTHER,
    EVENT_ROLE_COUNT
};

/* A pass is one execution of the command, and there is only one without --merge-runs. */
enum { PASS_MAX = 16, PASS_DROPPED = UINT8_MAX };

/* A counter and its meaning. The source announces these, so the collector knows no CPU. */
struct event {
    char name[160];
    enum event_role role;
    int32_t weight;          /* FLOPs, bytes or accesses for each count; negative to subtract */
    uint32_t precision_bits; /* of one lane; 0 if unknown or not FLOPs */
    uint32_t width_bits;     /* of the whole operand; 0 if unknown */
    uint8_t pass;            /* that counts it, or PASS_DROPPED */
    bool is_estimate;        /* for misses: they come from a simulation */
    bool omits_prefetches;   /* for misses */
    /* Where it counts several kinds at once, `weight` and `width_bits` are the least of those, and
     * these are the most. Otherwise they are 0. */
    int32_t most_weight;
    uint32_t most_width_bits;
};

static inline bool event_counts_misses(const struct event *event)
{
    return event->role >= EVENT_L1_MISSES && event->role <= EVENT_L3_MISSES;
}

/* The events of all passes. In a reading, those of other passes are 0. */
struct event_set {
    struct event events[EVENT_MAX];
    size_t count;
    uint32_t pass_count; /* that --merge-runs takes, a native one included */
    bool misses_flop_kinds;
    uint32_t assumed_access_bits;     /* where no operand widths were counted */
    uint32_t most_access_bits;        /* if that is only the least; else 0 */
    uint32_t widest_access_bits;      /* 0: no limit */
    uint32_t declared_precision_bits; /* 0: none */
};

static inline bool event_set_is_simulated(const struct event_set *set)
{
    for (size_t i = 0; i < set->count; i++) {
        if (set->events[i].is_estimate && event_counts_misses(&set->events[i]))
            return true;
    }
    return false;
}

/* Whether all events that tell the widths of FP operands have a counter. */
static inline bool event_set_counts_widths(const struct event_set *set)
{
    bool has_any = false;

    for (size_t i = 0; i < set->count; i++) {
        if (set->events[i].width_bits && set->events[i].pass == PASS_DROPPED)
            return false;
        has_any |= set->events[i].width_bits != 0;
    }
    return has_any;
}

/* The size of the accesses that move an operand. */
static inline uint32_t event_set_access_bits(const struct event_set *set, uint32_t operand_bits)
{
    bool is_split = set->widest_access_bits && operand_bits > set->widest_access_bits;

    return is_split ? set->widest_access_bits : operand_bits;
}

/* A thread's counters at one moment, or the difference between two moments. */
struct reading {
    uint64_t time_ns;      /* stands still while the runtime translates code or makes a row */
    uint64_t uncounted_ns; /* the part of time_ns in which the events were not counted */
    uint64_t scaled_ns;    /* the part for which they were extrapolated */
    uint64_t overhead_ps;  /* an estimate of the part of time_ns that measuring caused */
    /* Three parts of time_ns that do not overlap; the rest is the program's own work. The sampled
     * ones can add up to more than a short time holds. */
    uint64_t off_cpu_ns; /* asleep, blocked or preempted; from the thread's CPU clock */
    uint64_t kernel_ns;  /* in system calls and page faults; sampled */
    uint64_t waiting_ns; /* in MPI, OpenMP and spin loops; sampled, but for MPI's start and end */
    uint64_t events[EVENT_MAX];
};

/* total += end - start, for all but the events. */
static inline void reading_add_times(struct reading *restrict total,
                                     const struct reading *restrict start,
                                     const struct reading *restrict end)
{
    total->time_ns += end->time_ns - start->time_ns;
    total->uncounted_ns += end->uncounted_ns - start->uncounted_ns;
    total->scaled_ns += end->scaled_ns - start->scaled_ns;
    total->overhead_ps += end->overhead_ps - start->overhead_ps;
    total->off_cpu_ns += end->off_cpu_ns - start->off_cpu_ns;
    total->kernel_ns += end->kernel_ns - start->kernel_ns;
    total->waiting_ns += end->waiting_ns - start->waiting_ns;
}

static inline void reading_add_events(struct reading *restrict total,
                                      const uint64_t *restrict start, const uint64_t *restrict end)
{
#pragma GCC unroll 16
    for (size_t i = 0; i < EVENT_MAX; i++)
        total->events[i] += end[i] - start[i];
}

static inline void reading_add_interval(struct reading *restrict total,
                                        const struct reading *restrict start,
                                        const struct reading *restrict end)
{
    reading_add_times(total, start, end);
    reading_add_events(total, start->events, end->events);
}

struct thread_info {
    uint32_t serial;         /* unique in its process */
    uint32_t creation_order; /* 0 for the main thread; not dense */
    int32_t openmp_number;
    struct affinity affinity; /* when it was last looked at */
};

enum row_kind {
    ROW_REGION,
    ROW_WHOLE,    /* all of a thread or command that has no regions */
    ROW_INTERVAL, /* one step of a time series */
    /* What ran at one site while its parent was the innermost open region. Without a parent it is
     * part of the whole rows of a thread and of those that took over from it. Its name is the
     * site's, its calls are the samples, and its times are theirs. */
    ROW_CODE,
    ROW_KIND_COUNT
};

#define WHOLE_ROW_NAME "total"

/* The totals of one thread on one path of regions, or at one site of that path. A region's row
 * includes the rows below it, and no path has a name twice. So the outermost rows add up without
 * counting anything twice, and so do the rows of one name. */
struct row {
    struct thread_info thread;
    /* Unique in its process; and that of the enclosing region's row, or 0. Both are 0 in rows from
     * before there were paths, which have one row for all nested calls of a name. */
    uint32_t id, parent;
    enum row_kind kind;
    char *name;
    uint32_t busy_cores; /* on average; not set for a region, which keeps one busy */
    bool outermost;
    bool open;       /* totals include the call under way, as far as it was seen */
    bool incomplete; /* part of the region's work is known to be absent */
    uint64_t calls;
    uint64_t first_ns, last_ns; /* first begin and last end, since the Unix epoch */
    struct reading totals;
    uint64_t instructions; /* of a code row of the counting engine; else 0 */
    /* A list of one for a code row of the counting engine that was sampled; else of none. */
    struct site_evidence *evidence;
    size_t evidence_count;
};

/* Only the ranks below this send evidence, which is larger than the rest of a row. */
enum { EVIDENCE_RANKS_MAX = 64 };

enum process_state {
    PROCESS_RUNNING,
    /* Crashed or was killed; its ledger was read afterwards. A process without a name is from a
     * release that did not tell that from an exec. */
    PROCESS_VANISHED,
    PROCESS_EXITED,
    PROCESS_REPLACED, /* called exec, with its totals up to date */
    PROCESS_STATE_COUNT
};

struct process_info {
    uint64_t id; /* random; new after fork and exec */
    uint32_t pass;
    int32_t rank;
    uint32_t world_size;  /* how many ranks its launcher started; 0 if unknown */
    bool has_regions;     /* it calls a region hook somewhere */
    bool has_ledger_file; /* which carm profile reads, so that an abrupt end is seen as one */
    uint64_t start_ns;    /* since the Unix epoch */
    char host[HOST_NAME_SIZE];
    char name[PROCESS_NAME_SIZE]; /* of its program's file */
    uint32_t pid;
    uint32_t end_signal;       /* that killed it, if its parent saw that; else 0 */
    uint32_t sample_period_ns; /* of CPU time; 0: not sampled, so kernel and waiting are unknown */
    bool knows_off_cpu;        /* its rows' off_cpu_ns were measured */
    bool started_programs;     /* it called fork, exec or posix_spawn */
    uint64_t lifetime_ns;      /* by its main thread's clock, once it has exited; else 0 */
    uint64_t stalled_ns; /* for how long that clock stood still, while the runtime had a CPU */
    struct cpu_quota quota;
    char source[16];                        /* the backend that the runtime chose */
    char source_reason[NOTICE_DETAIL_SIZE]; /* why, in words */
    struct event_set events;
};

/* Something that the runtime wants the user to know. It never writes to the program's output. */
enum notice_kind {
    NOTICE_END_WITHOUT_BEGIN,
    NOTICE_END_OUT_OF_ORDER, /* detail: the inner region that was still open */
    NOTICE_NULL_NAME,        /* region: the enclosing one, if any */
    NOTICE_NAME_TOO_LONG,
    NOTICE_TOO_DEEP,
    NOTICE_TOO_MANY_REGIONS,
    NOTICE_OUT_OF_MEMORY,
    NOTICE_OTHER_THREADS_BUSY,
    NOTICE_OPEN_AT_FORK,
    NOTICE_STRICT_SECCOMP,
    NOTICE_UNSEEN_THREADS,
    NOTICE_TOO_MUCH_CODE,
    NOTICE_RAN_NATIVELY,   /* detail: what the counting engine could not follow */
    NOTICE_CAVEAT,         /* detail: a weakness of the counters, and the remedy */
    NOTICE_BACKEND_FAILED, /* detail: cause and remedy; ends the command */
    NOTICE_TOO_MANY_NOTICES,
    NOTICE_NOT_FOLLOWED, /* region: a process that was not measured; detail: cause and remedy */
    NOTICE_LEDGER_FULL,  /* no room for the row of a site */
    NOTICE_CHILDREN_BUSY,
    NOTICE_KIND_COUNT
};

struct notice {
    enum notice_kind kind;
    char region[REGION_NAME_MAX + 1];
    char detail[NOTICE_DETAIL_SIZE];
};
