/* What the process's executable memory holds, and when that changes. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "preload/code/libraries.h"

struct module {
    uintptr_t start, end;
    enum module_kind kind;
    bool is_classified, is_readable, is_writable;
    bool is_private;    /* no other mapping, and no file, can change it */
    const char *path;   /* lasts as long as the process; NULL if there was no room for it */
    const void *header; /* its ELF header, or NULL */
    unsigned long inode;
    uintptr_t yield_slot; /* through which it calls sched_yield, or 0 */
};

/* Returns 0, or -EFAULT if `pc` is not executable or the process's mappings cannot be read. It
 * takes a lock, so the program's own code must not be on the way to it. */
int modules_find(uintptr_t pc, struct module *module);

/* The same for an address that may be no code at all: it never reads the mappings again. */
int modules_find_known(uintptr_t pc, struct module *module);

/* The path of the jitdump that the process has mapped for perf to see, or NULL. It lasts. */
const char *modules_find_jitdump(void);

/* These two take a module that has been found, and is still mapped. The first reads all of its
 * symbols. */
enum library_pool module_pool(const struct module *module);
bool module_has_loaders_slot(const struct module *module, uintptr_t address);

/* Rises whenever code that was found may have changed. Translations from before are stale. */
uint32_t modules_generation(void);

/* Raises the generation if any code in the range was ever found, and returns whether it did. */
bool modules_note_change(uintptr_t start, size_t size);

/* For one who reads a module that its own thread is not running: code is not unloaded between a
 * hold that succeeded and its release. Returns 0, or -EBUSY while some is being unloaded. */
int modules_hold(void);
void modules_release(void);
/* Whether the module is still mapped. libc unloads some by itself. */
bool module_is_mapped(const struct module *module);

/* Around dlclose. */
void modules_begin_unloading(void);
void modules_end_unloading(void);

void modules_forget_parent(void);
