/* What a loaded object is, going by its symbols. Its file's name is only ever a hint. */
#pragma once

#include "preload/code/dynamic.h"

enum module_kind {
    MODULE_PROGRAM,
    MODULE_WAITING,   /* MPI, OpenMP and their transports: nothing in them is counted */
    MODULE_SUPPORT,   /* libc and the like: counted if its caller is */
    MODULE_RUNTIME,   /* this library: never counted, but what it calls is if its caller is */
    MODULE_GENERATED, /* anything that the loader did not map, or that can be written to */
    MODULE_VIRTUAL_MACHINE,
};

/* One of the first three, or the last. Takes no lock. */
enum module_kind library_kind(const char *path, const struct dynamic_tables *tables);

/* Libraries that keep a pool of threads, and give it work through a call that can be hooked. */
enum library_pool { NO_LIBRARY_POOL, POOL_OF_OPENBLAS, POOL_OF_TBB, LIBRARY_POOL_COUNT };

enum library_pool library_pool_of(const struct dynamic_tables *tables);

#define HOLDS_VIRTUAL_MACHINE "a process that holds a JVM or V8"

/* What the process holds that manages its own code, stacks or signals, in words; or NULL. It takes
 * the loader's lock. */
const char *libraries_find_foreign_runtime(void);
