/* Functions that the executable defines itself, which the loader cannot replace. Nothing here calls
 * malloc. */
#pragma once

#include <stddef.h>
#include <stdint.h>

struct own_function {
    const char *name;
    uintptr_t address; /* 0 if there is none */
    size_t size;
};

/* Looks them up in the executable's file, exported or not. It is quick if that lacks the first. */
void own_functions_find(struct own_function *functions, size_t count);

/* Makes it jump to `target`, while no thread runs it. Returns 0 or -errno. */
int own_function_replace(const struct own_function *function, void *target);
