/* The code that connects fragments to each other and to the dispatcher. */
#pragma once

#include "preload/engine/x86_64/engine.h"

#define REGISTER_BIT(reg) (1U << (reg))

/* An indirect branch keeps its target in RAX and the target slot, and uses RCX. */
enum { BRANCH_REGISTERS = REGISTER_BIT(RAX) | REGISTER_BIT(RCX) };

/* Writes the stubs at the start of an empty cache. */
void stubs_write(struct engine *engine);

/* Copy the registers in a set of bits to their slots, and back. */
void write_spill(struct engine *engine, unsigned registers);
void write_restore(struct engine *engine, unsigned registers);

/* Writes a jump to the dispatcher, which gets `mark`. No register may be spilled. */
void write_request(struct engine *engine, struct mark mark, enum request request);

/* Writes the end of an indirect branch, whose registers are as above. */
void write_branch_lookup(struct engine *engine, enum mode mode, site_id code_site);

/* Makes indirect branches in `mode` find `pc`. Returns the site of the jump to its fragment. */
uint32_t write_target_check(struct engine *engine, uintptr_t pc, enum mode mode, site_id code_site);
