/* What the process's executable memory holds, and when that changes. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum module_kind {
    MODULE_PROGRAM,
    MODULE_WAITING,   /* MPI, OpenMP and their transports: nothing in them is counted */
    MODULE_SUPPORT,   /* libc and the like: counted if its caller is */
    MODULE_RUNTIME,   /* this library: never counted, but what it calls is if its caller is */
    MODULE_GENERATED, /* anything that the loader did not map, or that can be written to */
    MODULE_VIRTUAL_MACHINE,
};

struct module {
    uintptr_t start, end;
    enum module_kind kind;
    const char *path;   /* lasts as long as the process; NULL if there was no room for it */
    const void *header; /* its ELF header, or NULL */
};

/* By the file's name. */
enum module_kind module_kind_of(const char *path);

/* Returns false if `pc` is not executable, or the process's mappings cannot be read. It takes a
 * lock, so the program's own code must not be on the way to it. */
bool modules_find(uintptr_t pc, struct module *module);

/* Rises whenever code that was found may have changed. Translations from before are stale. */
uint32_t modules_generation(void);

/* Raises the generation if any code in the range was ever found, and returns whether it did. */
bool modules_note_change(uintptr_t start, size_t size);

/* Has the next modules_find look at the mappings as they are then. */
void modules_read_again(void);

void modules_forget_parent(void);
