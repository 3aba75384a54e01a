/* The run of the program's instructions that becomes one fragment. It has one entry. It goes on
 * through forward branches that are not taken, and ends at any other branch. */
#pragma once

#include "preload/dbi/decode.h"
#include "preload/dbi/modules.h"

enum {
    TRACE_LENGTH_MAX = 112,
    /* A loop is copied until it is this long, so that one count covers several iterations. */
    UNROLLED_LENGTH = 64,
    /* The most instructions in a fragment, with an allowance for its entry and its end. */
    TRACE_STEPS_MAX = 2 * UNROLLED_LENGTH + 8,
};

struct trace {
    size_t length; /* 0 if the first instruction is unsupported */
    bool is_loop;  /* its last instruction leads to its first */
    struct instruction instructions[TRACE_LENGTH_MAX];
};

/* A system call is a trace by itself. */
void trace_read(struct trace *trace, uintptr_t pc, const struct module *module);

/* The region hook that a branch reaches directly or through the linker's tables, or 0. */
uintptr_t trace_hook_behind(const struct instruction *branch, const struct module *module);
