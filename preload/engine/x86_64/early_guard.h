/* A return that a hot trace follows must check its address. That is cheapest by a comparison, which
 * changes the flags. So the check moves up to an instruction that overwrites them anyway, as most
 * epilogues have one. */
#pragma once

#include "preload/engine/x86_64/trace.h"

/* Sets `guarded_return` of each instruction before which a return can be checked, and
 * `is_guarded_early` of that return. */
void early_guards_place(struct trace *trace);
