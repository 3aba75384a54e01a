/* Turns the program's code into fragments. */
#pragma once

#include "preload/engine/x86_64/engine.h"

/* Whether the cache and the counters can take what one visit to the dispatcher writes. */
bool translate_has_room(const struct engine *engine);

/* Writes the fragment for `pc`, which lies in `module`. NULL if its instruction is unsupported. */
struct fragment *translate(struct engine *engine, uintptr_t pc, enum mode mode, enum mode callers,
                           const struct module *module);

/* Writes a block of the recording that runs once, and whose exits ask to be recorded. Returns its
 * offset. */
uint32_t translate_for_recording(struct engine *engine, const struct trace *block,
                                 const struct module *module);

/* Gives a cold fragment new code, for a path that starts at it in `module`. */
void translate_again(struct engine *engine, struct fragment *fragment, struct trace *path,
                     const struct module *module);
