/* The functions in code that the program generates, as far as its compiler has announced them: in a
 * perf map, in a jitdump, or through GDB's JIT interface. Nothing here calls malloc. */
#pragma once

#include <stddef.h>
#include <stdint.h>

struct generated_function {
    uintptr_t start, end;
    const char *path; /* for its sites: GENERATED_PREFIX and its name; lasts */
    uint64_t number;  /* from 1; another for each announcement, even at the same address */
};

/* Looks for GDB's interface in the objects that were loaded since the last call. It takes the
 * loader's lock, so it is only for the program's own calls. */
void generated_find_compilers(void);

/* The newest function around `pc`. Returns 0 or -ENOENT. One thread at a time. */
int generated_function_at(uintptr_t pc, struct generated_function *function);

/* Copies memory that may have been unmapped. Returns 0 or -errno. */
int generated_read(void *copy, uintptr_t address, size_t size);

void generated_forget_parent(void);
