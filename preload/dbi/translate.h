/* Turns the program's code into fragments. */
#pragma once

#include "preload/dbi/engine.h"

/* Whether the cache and the counters can take one more fragment. */
bool translate_has_room(const struct engine *engine);

/* Writes the fragment for `pc`, which lies in `module`. NULL if its instruction is unsupported. */
struct fragment *translate(struct engine *engine, uintptr_t pc, enum mode mode,
                           const struct module *module);

/* Writes a counted block that runs once, and whose exits ask to be recorded. Returns its offset. */
uint32_t translate_for_recording(struct engine *engine, const struct trace *block,
                                 const struct module *module);

/* Gives the fragment new code, for a loop that starts at it. Its old entry leads there. */
void translate_again(struct engine *engine, struct fragment *fragment, const struct trace *loop,
                     const struct module *module);
