/* Generated code can change at any time, in ways that no system call shows. So each of its
 * fragments first compares the program's bytes with those that it was made from. */
#pragma once

#include "preload/engine/x86_64/emitter.h"

enum { TRACE_BYTES_MAX = TRACE_LENGTH_MAX * ZYDIS_MAX_INSTRUCTION_LENGTH };

/* The bytes of a trace, which lie together. */
struct trace_bytes {
    size_t size;
    uint8_t bytes[TRACE_BYTES_MAX];
};

/* As trace_read. In memory that can be written to, the trace ends after any store, which may have
 * changed what follows. */
void trace_read_generated(struct trace *trace, uintptr_t pc, const struct module *module,
                          struct trace_bytes *copy);

/* Whether a trace that leads back to its start must be compared again for each turn. */
bool loop_may_change(const struct trace *trace, const struct module *module);

/* Goes on if the bytes are the same, and else to `when_changed`, with RAX and RCX spilled. */
void emit_comparison(struct emitter *emitter, const struct trace_bytes *copy,
                     uint32_t when_changed);
