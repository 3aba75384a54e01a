/* The benchmark program: its functions, its sources, and the compiler that builds it.
 * Functions that return int return 0, or -errno after logging. */
#pragma once

#include "cli/bench/kernels/kernel.h"

struct program_function {
    char *assembly; /* of a walk, its name in cli/bench/runner/walks.c */
    char title[96];
    bool is_walk;
    bool is_rejected; /* by the assembler, and so left out */
};

/* The runner takes functions 0 and 1 for the clock's chains. */
struct program {
    const char *compiler; /* NULL lets program_target choose */
    const char *folder;
    bool
        uses_bundle; /* the portable build's assembler, linker and runner stand in for a compiler */
    bool is_foreign; /* built for another kind of CPU than carm */
    struct program_function *functions;
    size_t count;
};

#define PROGRAM_BINARY "benchmark"

/* Chooses the compiler if none was named, and finds what it builds for. NULL after logging. */
const struct family_patterns *program_target(struct program *program);

/* Takes ownership of `assembly`, which may be NULL for lack of memory, and sets `index`. Equal
 * code is kept once. */
int program_add(struct program *program, char *assembly, const char *title, size_t *index);

/* The same for a function of cli/bench/runner/walks.c. */
int program_add_walk(struct program *program, const char *name, size_t *index);

/* Writes kernels.s and runner.c into the folder. */
int program_write(const struct program *program);

/* Builds PROGRAM_BINARY in the folder, without the functions that the assembler rejects. */
int program_build(struct program *program);

void program_free(struct program *program);
