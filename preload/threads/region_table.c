#include "preload/threads/region_table.h"

#include "common/base/array.h"

static uint64_t mix(uint64_t hash, uint64_t word)
{
    hash = (hash ^ word) * UINT64_C(0x9e3779b97f4a7c15);
    return hash ^ hash >> 32;
}

uint64_t region_name_hash(struct region_name name)
{
    uint64_t hash = name.length, word;
    size_t done = 0;

    for (; done + sizeof(word) <= name.length; done += sizeof(word)) {
        memcpy(&word, name.text + done, sizeof(word));
        hash = mix(hash, word);
    }
    for (word = 0; done < name.length; done++)
        word = word << 8 | (unsigned char)name.text[done];
    return mix(hash, word);
}

/* The name's slot, or the empty one where it belongs. */
static uint32_t *find_slot(struct region_table *table, struct region_name name, uint64_t hash)
{
    for (uint64_t probe = hash;; probe++) {
        uint32_t *slot = &table->slots[probe % ARRAY_LENGTH(table->slots)];

        if (!*slot || (table->regions[*slot - 1].hash == hash &&
                       region_names_equal(table->regions[*slot - 1].name, name)))
            return slot;
    }
}

struct region *region_table_find(struct region_table *table, struct region_name name, uint64_t hash)
{
    uint32_t slot = *find_slot(table, name, hash);

    return slot ? &table->regions[slot - 1] : NULL;
}

struct region *region_table_add(struct region_table *table, struct region_name name, uint64_t hash)
{
    struct region *region = &table->regions[table->count];

    *region = (struct region){ .hash = hash, .name = name, .number = table->count };
    *find_slot(table, name, hash) = ++table->count;
    return region;
}
