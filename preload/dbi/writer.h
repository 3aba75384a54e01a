/* The state of a fragment while it is written, shared by the files that write its parts. */
#pragma once

#include "preload/dbi/stubs.h"

/* Rough costs of the code that the engine adds, for the time-inflated flag. */
enum {
    OVERHEAD_COUNT_PS = 250,
    OVERHEAD_KEEP_FLAGS_PS = 250,
    OVERHEAD_FAR_OPERAND_PS = 200,
    OVERHEAD_INDIRECT_BRANCH_PS = 1800,
};

/* What the path from the fragment's entry to some point in it has cost. */
struct path {
    struct cost cost;
    uint32_t overhead_ps;
};

struct writer {
    struct engine *engine;
    struct assembler *code;
    const struct module *module;
    struct fragment *fragment;
    bool counts;
    enum request exit_request; /* what its direct exits ask for */
    struct path path;
};

/* The mark for the program's state just before `pc`, with the path so far not yet counted. */
static inline struct mark mark_before(struct writer *writer, uintptr_t pc)
{
    return (struct mark){ .pc = pc,
                          .mode = writer->fragment->mode,
                          .pending =
                              counters_intern(&writer->engine->counters, &writer->path.cost) };
}

static inline void writer_mark(struct writer *writer, struct mark mark)
{
    cache_mark(&writer->engine->cache, mark);
}

static inline void writer_charge(struct writer *writer, const struct instruction *instruction)
{
    if (writer->counts)
        cost_add_instruction(&writer->path.cost, instruction);
}

/* copy.c: an instruction that passes control to the next one. */
void write_copy(struct writer *writer, const struct instruction *instruction);
void write_repeat(struct writer *writer, const struct instruction *instruction);
/* The target of an indirect jump or call, into RAX. */
void write_load_of_target(struct writer *writer, const struct instruction *branch);

/* exits.c: the ways out, each of which counts the path. */
void write_count(struct writer *writer, uintptr_t next_pc);
void write_exit(struct writer *writer, uintptr_t target);
/* Where the conditional jump at `site` leads. */
void write_side_exit(struct writer *writer, uint32_t site, uintptr_t target);
/* Any instruction that ends a trace, other than a conditional jump on the flags. */
void write_last(struct writer *writer, const struct instruction *instruction);
