/* A run's texts, each once. A compiler has tens of thousands of sites, whose names are alike, and
 * every snapshot looks each of them up. Not thread-safe. */
#pragma once

#include <stddef.h>

/* Zeroed when empty. */
struct name_set {
    char **slots;
    size_t size, count;
};

/* The set's own copy, or NULL. */
char *name_set_find(const struct name_set *set, const char *name);

/* Takes over a name that it lacks. Returns 0, or -ENOMEM with the name still the caller's. */
int name_set_add(struct name_set *set, char *name);

/* Frees the names too. */
void name_set_clear(struct name_set *set);
