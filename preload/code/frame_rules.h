/* Reads from a function's unwind table how to find its caller. It follows only the stack pointer,
 * the frame pointer and the return address, which is all that compiled code needs for that. No
 * unwinding library can run in a signal handler with libc alone. */
#pragma once

#include "preload/code/object.h"

enum saved_place {
    SAVED_NOWHERE, /* the register still has it */
    SAVED_IN_FRAME,
    SAVED_AT_FRAME_POINTER,
    SAVED_LOST, /* for the return address: this is the outermost function */
};

struct saved_register {
    enum saved_place place;
    int32_t offset;
};

/* The frame's address is the caller's stack pointer. */
struct frame_rule {
    enum { FROM_UNKNOWN, FROM_STACK_POINTER, FROM_FRAME_POINTER, FROM_SLOT_AT_FRAME_POINTER } base;
    int32_t offset;
    struct saved_register return_address, frame_pointer;
};

/* For the instruction at `pc`. Its base is FROM_UNKNOWN if the table does not tell. */
struct frame_rule frame_rule_at(const struct function_extent *function, uintptr_t pc);
