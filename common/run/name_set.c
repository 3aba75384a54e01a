#include "common/run/name_set.h"

#include <errno.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

enum { FIRST_SIZE = 64 };

static size_t hash_of(const char *name)
{
    const uint64_t golden = UINT64_C(0x9e3779b97f4a7c15);
    size_t length = strlen(name);
    uint64_t hash = length;

    for (size_t done = 0; done < length; done += sizeof(uint64_t)) {
        uint64_t word = 0;

        memcpy(&word, name + done, MIN(length - done, sizeof(word)));
        hash = (hash ^ word) * golden;
        hash ^= hash >> 32;
    }
    return (size_t)(hash * golden >> 32);
}

/* The size is a power of two, and some slot is free. */
static char **slot_for(char **slots, size_t size, const char *name)
{
    for (size_t i = hash_of(name);; i++) {
        char **slot = &slots[i & (size - 1)];

        if (!*slot || strcmp(*slot, name) == 0)
            return slot;
    }
}

char *name_set_find(const struct name_set *set, const char *name)
{
    return set->count ? *slot_for(set->slots, set->size, name) : NULL;
}

static int grow(struct name_set *set)
{
    size_t size = MAX(2 * set->size, FIRST_SIZE);
    char **slots = calloc(size, sizeof(*slots));

    if (!slots)
        return -ENOMEM;
    for (size_t i = 0; i < set->size; i++) {
        if (set->slots[i])
            *slot_for(slots, size, set->slots[i]) = set->slots[i];
    }
    free(set->slots);
    set->slots = slots;
    set->size = size;
    return 0;
}

int name_set_add(struct name_set *set, char *name)
{
    if (2 * set->count >= set->size && grow(set))
        return -ENOMEM;
    *slot_for(set->slots, set->size, name) = name;
    set->count++;
    return 0;
}

void name_set_clear(struct name_set *set)
{
    for (size_t i = 0; i < set->size; i++)
        free(set->slots[i]);
    free(set->slots);
    *set = (struct name_set){ 0 };
}
