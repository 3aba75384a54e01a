/* The run of the program's instructions that becomes one fragment. It has one entry. At first it
 * goes on only through forward branches that are not taken; a hot one follows the path that was
 * seen, through calls and returns too. */
#pragma once

#include "preload/code/modules.h"
#include "preload/engine/cache.h"
#include "preload/engine/x86_64/instruction.h"

/* A loop is copied until it is this long, so that one count covers several iterations. */
enum { UNROLLED_LENGTH = 64 };

struct trace {
    size_t length; /* 0 if the first instruction is unsupported */
    struct instruction instructions[TRACE_LENGTH_MAX];
};

/* Where control goes on the trace after an instruction that does not end it. */
static inline uintptr_t trace_next_pc(const struct instruction *instruction)
{
    return instruction->is_followed ? instruction->target : instruction->next_pc;
}

/* A system call is a trace by itself. */
void trace_read(struct trace *trace, uintptr_t pc, const struct module *module);

/* The region hook that a branch reaches directly or through the linker's tables, or 0. */
uintptr_t trace_hook_behind(const struct instruction *branch, const struct module *module);
