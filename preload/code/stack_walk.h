/* Finds the calls that led to where a thread was interrupted, without frame pointers. For that
 * thread, in a signal handler. It reads no stack that it has not found readable. */
#pragma once

#include "common/measurement/site.h"
#include "preload/base/arch/frame.h"
#include "preload/code/frame_rules.h"

/* What is known of one address in the code. */
struct known_frame {
    uintptr_t pc;
    /* Its path is NULL if the address is in no file, and `loop` is the address in the file. */
    struct site site;
    enum module_kind kind;
    struct frame_rule rule;
};

enum { STACK_DEPTH_MAX = 128, KNOWN_FRAMES = 1 << 10 };

/* Zeroed at the start. */
struct stack_walker {
    uint32_t generation; /* of the modules */
    uintptr_t readable_start, readable_end;
    struct known_frame known[KNOWN_FRAMES];

    /* The last walk's, the innermost first. A function that calls itself is there once. */
    struct known_frame frames[STACK_DEPTH_MAX];
    size_t depth;
    bool is_whole; /* it reaches the thread's first function */
};

void stack_walk(struct stack_walker *walker, struct frame_registers registers);
