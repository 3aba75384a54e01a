/* One thread's engine. Its tables and code lie right behind it, so that translated code reaches all
 * of it relative to RIP and needs no register or segment of the program's. */
#pragma once

#include "preload/base/guest.h"
#include "preload/base/kernel.h"
#include "preload/code/sites.h"
#include "preload/engine/cache.h"
#include "preload/engine/dbi.h"
#include "preload/engine/x86_64/layout.h"
#include "preload/engine/x86_64/trace.h"
#include "preload/engine/x86_64/x86.h"
#include "preload/observer/observer.h"

enum { DISPATCHER_STACK_SIZE = 192 << 10, SYSCALL_FILTER_SIZE = 256 };

/* The path from a hot fragment, as far as it has run. */
struct recording {
    struct fragment *head;
    struct trace path;
};

/* Where code in a window copies an FP instruction's operands, by its place in its path. */
struct operand_copy {
    uint8_t values[3][64];
    uint16_t mask;
};

/* windows.h describes them. */
struct windows {
    struct observer *observer; /* NULL until the thread has a site that could want one */
    uint64_t *log, *cursor, *batch_start;
    uint32_t next_batch_words;   /* 0 for a whole log */
    struct string_access string; /* that starts the batch */
    const struct ledger_row *path_before_gate;
    bool is_open, copies_operands, lacks_memory;
    uint64_t frozen_since_ns; /* 0 while the thread's clock runs */
    uint64_t stalled_before_ns, stalled_off_cpu_before_ns;
    uint64_t accounted_delay_ns; /* the part of the host's that the clock has left out */
    uint64_t next_update_ns;
    struct operand_copy operands[TRACE_STEPS_MAX];
};

enum { RECENT_SITES = 256 };

struct known_site {
    struct site_range range;
    site_id id;
};

/* Changes of generated code. */
struct code_changes {
    uint64_t last_ns, last_stalled_ns; /* the thread's clock and its stalls, at the last one */
    uint64_t quick;                    /* in a row, each within a millisecond of the last */
    uint64_t costly;                   /* in a row, each after much stalling for its running */
    uint64_t stalled_before_costly_ns;
    uint64_t native_until_ns; /* after giving up; by the monotonic clock */
};

/* NOLINTNEXTLINE(clang-analyzer-optin.performance.Padding): the assembly relies on this order. */
struct engine {
    /* Slots that translated code and the assembly files use. */
    volatile uint8_t state;
    uintptr_t target;         /* the program's next instruction, where no state map can hold it */
    const void *after_clone;  /* where the parent goes on after a clone stub */
    const void *continuation; /* where the dispatcher's stub goes on */
    void (*dispatcher)(void); /* dbi_switch */
    void *dispatcher_stack;
    uint64_t registers[REGISTER_COUNT];
    uint64_t *log_cursor; /* NULL unless caches are simulated */
    uint8_t gather_indexes[64];
    uint64_t repeat_start; /* RCX before a string instruction */
    uint32_t repeat_counter;
    uint32_t request_map;      /* the index of the state map that describes the request */
    kernel_sigset all_signals; /* a constant */
    kernel_sigset signal_mask; /* the program's, while the dispatcher runs */
    volatile kernel_sigset postponed_signals;
    /* By the low byte of its number: whether the dispatcher must see a system call. */
    uint32_t syscall_filter[SYSCALL_FILTER_SIZE];

    struct engine *next;         /* in the process's list, which only grows */
    bool is_whole;               /* it counts all of its thread, not regions */
    struct access_log *log;      /* NULL unless caches are simulated */
    bool is_counting;            /* in a region, or whole */
    bool translating;            /* the thread runs from the cache whenever it runs the program */
    uint32_t generation;         /* of the modules, when the cache was last empty; 0: it is stale */
    uint64_t stalled_ns;         /* in the dispatcher */
    uint64_t stalled_off_cpu_ns; /* a part of that */
    uint64_t uncounted_ns;       /* native, in a region */
    uint64_t native_since_ns;    /* 0 unless such a stretch is under way */
    uint64_t last_read_ns, last_dispatch_ns;
    uint64_t crossing_ns; /* out of the dispatcher and back in */
    uint64_t dispatches;
    uint64_t wakings; /* system calls that started or woke another thread */
    uint64_t next_audit_ns, next_slot_measurement_ns;
    struct code_changes changes;
    site_id site_of_call; /* of the last system call that the dispatcher made for the program */
    /* Sites: of the program's last call into MPI or OpenMP, and of the last one that the timer
     * found it in. Samples are taken later, so they go by the second. */
    uint32_t entered_call, sampled_call;
    uint64_t next_watch_ns; /* from when it may see all system calls again; 0 while it does */

    _Alignas(4096) uint8_t xsave_area[XSAVE_AREA_SIZE];
    _Alignas(16) uint8_t stack[DISPATCHER_STACK_SIZE];
    /* What translation has looked up since the last flush. */
    struct module recent_module;
    struct known_site recent_sites[RECENT_SITES];
    struct windows windows;
    struct trace trace;
    struct recording recording;
    struct counters counters;
    struct cache cache;
};

_Static_assert(offsetof(struct engine, state) == ENGINE_STATE, "layout.h");
_Static_assert(offsetof(struct engine, target) == ENGINE_TARGET, "layout.h");
_Static_assert(offsetof(struct engine, after_clone) == ENGINE_AFTER_CLONE, "layout.h");
_Static_assert(offsetof(struct engine, xsave_area) == ENGINE_XSAVE_AREA, "layout.h");

/* NULL on a thread that has begun no region, and is not followed whole. */
extern THREAD_LOCAL struct engine *dbi_engine;

extern const struct engine_listener *engine_listener;
extern const char *_Atomic disabled_reason;

/* Adds a new engine to the process's list. */
void engine_list(struct engine *engine);
bool engines_exist(void);

/* Lets the thread run natively until its next begin or end, and tells the user `what` the engine
 * could not follow. */
void engine_go_native(struct engine *engine, const char *what);

/* Unblocks the signals that were put off while the runtime ran. */
void engine_release_signals(struct engine *engine);

/* What was passed to dbi_disable, or NULL. */
static inline const char *engine_disabled_reason(void)
{
    return disabled_reason;
}

/* Adds a price that no counter has recorded. */
void engine_charge(struct engine *engine, charge_id price, uint64_t times);

/* Keeps time that the engine has just taken out of the thread's. */
void engine_stall(struct engine *engine, uint64_t duration_ns);
/* The second half of that: a stall's time off the CPU is not the program's either. */
void engine_discount_stall(struct engine *engine, uint64_t duration_ns);

/* Adds the time since the thread went native, if it did, to the uncounted time. */
void engine_end_native_stretch(struct engine *engine, uint64_t now_ns);

/* As modules_find. The engine's generation must be the present one. */
int engine_find_module(struct engine *engine, uintptr_t pc, struct module *module);

/* Throws the translations away, and keeps the counts. */
void engine_flush(struct engine *engine);

void engines_forget_parent(void);

static inline const void *engine_code(const struct engine *engine, uint32_t offset)
{
    return engine->cache.code.executable + offset;
}

/* Returns the code that makes the thread go on at the program's `pc`, with all registers live. */
static inline const void *engine_resume_at(struct engine *engine, uintptr_t pc, bool counts)
{
    engine->target = pc;
    return engine_code(engine,
                       engine->cache.stubs[mode_for(counts, engine->windows.is_open)].resume);
}
