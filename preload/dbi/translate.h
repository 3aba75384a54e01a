/* Turns the program's code into fragments. */
#pragma once

#include "preload/dbi/engine.h"

/* Whether the cache and the counters can take one more fragment. */
bool translate_has_room(const struct engine *engine);

/* Writes the fragment for `pc`, which lies in `module`. NULL if its instruction is unsupported. */
struct fragment *translate(struct engine *engine, uintptr_t pc, enum mode mode,
                           const struct module *module);
