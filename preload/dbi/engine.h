/* One thread's engine. Its code cache lies right behind it, so that translated code reaches all of
 * it relative to RIP and needs no register or segment of the program's. */
#pragma once

#include "preload/dbi/cache.h"
#include "preload/dbi/kernel.h"
#include "preload/dbi/layout.h"
#include "preload/dbi/trace.h"
#include "preload/guest.h"

enum { DISPATCHER_STACK_SIZE = 64 << 10, XSAVE_AREA_SIZE = 4096, SYSCALL_FILTER_SIZE = 256 };

/* One iteration of a hot loop, as far as it has run. */
struct recording {
    struct fragment *head;
    uint32_t link_site; /* of the jump whose countdown ran out */
    struct trace path;
};

/* NOLINTNEXTLINE(clang-analyzer-optin.performance.Padding): entry.S relies on this order. */
struct engine {
    /* Slots that translated code and entry.S use. */
    volatile uint8_t state;
    uintptr_t target;         /* the program's next instruction, where no mark can hold it */
    const void *after_clone;  /* where the parent goes on after a clone stub */
    const void *continuation; /* where the dispatcher's stub goes on */
    void (*dispatcher)(void); /* dbi_switch */
    void *dispatcher_stack;
    uint64_t registers[REGISTER_COUNT];
    uint64_t repeat_start; /* RCX before a string instruction */
    uint32_t repeat_counter;
    uint32_t request_mark;     /* the index of the one that describes the request */
    kernel_sigset all_signals; /* a constant */
    kernel_sigset signal_mask; /* the program's, while the dispatcher runs */
    volatile kernel_sigset postponed_signals;
    uint8_t handed_over; /* code that gives work to other threads has run */
    /* By the low byte of its number: whether the dispatcher must see a system call. */
    uint32_t syscall_filter[SYSCALL_FILTER_SIZE];

    struct engine *next; /* in the process's list, which only grows */
    _Atomic bool in_use;
    bool in_region;
    bool translating;         /* the thread runs from the cache whenever it runs the program */
    uint32_t generation;      /* of the modules, when the cache was last empty */
    uint64_t stalled_ns;      /* in the dispatcher */
    uint64_t uncounted_ns;    /* native, in a region */
    uint64_t native_since_ns; /* 0 unless such a stretch is under way */
    uint64_t last_read_ns, last_dispatch_ns;
    uint64_t crossing_ns; /* out of the dispatcher and back in */
    uint64_t handovers;
    uint64_t next_audit_ns;

    _Alignas(4096) uint8_t xsave_area[XSAVE_AREA_SIZE];
    _Alignas(16) uint8_t stack[DISPATCHER_STACK_SIZE];
    struct trace trace;
    struct recording recording;
    struct counters counters;
    struct cache cache;
};

_Static_assert(offsetof(struct engine, state) == ENGINE_STATE, "layout.h");
_Static_assert(offsetof(struct engine, target) == ENGINE_TARGET, "layout.h");
_Static_assert(offsetof(struct engine, after_clone) == ENGINE_AFTER_CLONE, "layout.h");
_Static_assert(offsetof(struct engine, xsave_area) == ENGINE_XSAVE_AREA, "layout.h");

/* NULL on a thread that has begun no region. */
extern THREAD_LOCAL struct engine *dbi_engine;

/* An engine that an exited thread left, with its translations, or else a new one. NULL if it
 * cannot be mapped. */
struct engine *engine_acquire(void);
void engine_release(struct engine *engine);

/* Throws the translations away, and keeps the counts. */
void engine_flush(struct engine *engine);

/* Sends every thread to its dispatcher at its next indirect branch or return. */
void engines_interrupt(void);

void engines_forget_parent(void);

static inline const void *engine_code(const struct engine *engine, uint32_t offset)
{
    return engine->cache.code.executable + offset;
}

/* Returns the code that makes the thread go on at the program's `pc`, with all registers live. */
static inline const void *engine_resume_at(struct engine *engine, uintptr_t pc, enum mode mode)
{
    engine->target = pc;
    return engine_code(engine, engine->cache.stubs[mode].resume);
}
