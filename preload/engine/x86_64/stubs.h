/* The code that connects fragments to each other and to the dispatcher. */
#pragma once

#include "preload/engine/x86_64/engine.h"

#define REGISTER_BIT(reg) (1U << (reg))

/* An indirect branch keeps its target in R11 and the target slot, and uses RCX. A spill delays the
 * next use of its register, and compilers keep nothing in R11 across a call or a return. */
enum { BRANCH_REGISTERS = REGISTER_BIT(R11) | REGISTER_BIT(RCX) };

/* Writes the stubs at the start of an empty cache. */
void stubs_emit(struct engine *engine);

/* Copy the registers in a set of bits to their slots, and back. */
void emit_spill(struct engine *engine, unsigned registers);
void emit_restore(struct engine *engine, unsigned registers);

/* Writes a jump to the dispatcher, which gets `map`. No register may be spilled. */
void emit_request(struct engine *engine, struct state_map map, enum dispatch_request request);

/* Writes the end of an indirect branch, whose registers are as above. */
void emit_branch_lookup(struct engine *engine, enum mode mode, site_id code_site);

/* Makes indirect branches in `mode` find `pc`. Its fragment, or a jump to that, must follow. */
void emit_target_check(struct engine *engine, uintptr_t pc, enum mode mode, site_id code_site);
