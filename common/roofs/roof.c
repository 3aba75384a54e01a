#include "common/roofs/roof.h"

#include <ctype.h>
#include <stdio.h>

#include "common/base/array.h"

const char *const roof_level_names[] = { "L1", "L2", "L3", "L4", "DRAM", NULL };
const char *const operation_names[] = { "add", "mul", "div", "fma", "fma_add", NULL };
const char *const operation_titles[] = { "add", "mul", "div", "FMA", "FMA+add", NULL };

bool access_pattern_parse(const char *ratio, struct access_pattern *pattern)
{
    char *end;
    unsigned long loads = strtoul(ratio, &end, 10), stores = 1;

    if (*end == ':' && isdigit((unsigned char)end[1]))
        stores = strtoul(end + 1, &end, 10);
    pattern->loads = (uint32_t)loads;
    pattern->stores = (uint32_t)stores;
    return isdigit((unsigned char)*ratio) && !*end && loads <= ACCESS_COUNT_MAX &&
           stores <= ACCESS_COUNT_MAX && loads + stores > 0;
}

int roof_sample_compare_roofs(const struct roof_sample *a, const struct roof_sample *b)
{
    return COMPARE(a->isa, b->isa) ?: COMPARE(a->type, b->type) ?: COMPARE(a->threads, b->threads);
}

int roof_sample_compare(const struct roof_sample *a, const struct roof_sample *b)
{
    int order = roof_sample_compare_roofs(a, b) ?: COMPARE(a->is_memory, b->is_memory);

    if (order || !a->is_memory)
        return order ?: COMPARE(a->operation, b->operation);
    order = COMPARE(a->level, b->level) ?: COMPARE(a->pattern.in_place, b->pattern.in_place);
    order = order ?: COMPARE(a->pattern.loads, b->pattern.loads);
    return order ?: COMPARE(a->pattern.stores, b->pattern.stores);
}

/* Orders indexes into `context` so that the sample that counts leads those of its subject. */
static int compare_indexes(const void *left, const void *right, void *context)
{
    const struct roof_sample *a = (const struct roof_sample *)context + *(const size_t *)left;
    const struct roof_sample *b = (const struct roof_sample *)context + *(const size_t *)right;

    return roof_sample_compare(a, b) ?: strcmp(b->timestamp, a->timestamp) ?: COMPARE(a, b);
}

static bool is_usual(const struct roof_sample *sample)
{
    if (!sample->is_memory)
        return sample->operation != OP_FMA_ADD;
    return sample->pattern.loads == 2 && sample->pattern.stores == 1 && !sample->pattern.in_place;
}

static struct ceiling ceiling_of(const struct roof_sample *sample)
{
    struct ceiling ceiling = { .rate = sample->rate };
    const char *name =
        sample->is_memory ? roof_level_names[sample->level] : operation_titles[sample->operation];

    if (!sample->is_memory || is_usual(sample))
        snprintf(ceiling.name, sizeof(ceiling.name), "%s", name);
    else if (sample->pattern.in_place)
        snprintf(ceiling.name, sizeof(ceiling.name), "%s in place", name);
    else
        snprintf(ceiling.name, sizeof(ceiling.name), "%s %u:%u", name, sample->pattern.loads,
                 sample->pattern.stores);
    return ceiling;
}

static void add_sample(struct roof *roof, const struct roof_sample *sample)
{
    struct ceilings *ceilings = sample->is_memory ? &roof->memory[sample->level] : &roof->compute;

    roof->isa = sample->isa;
    roof->type = sample->type;
    roof->threads = sample->threads;
    if (is_usual(sample) && sample->rate > ceilings->usual.rate)
        ceilings->usual = ceiling_of(sample);
    if (sample->rate > ceilings->highest.rate)
        ceilings->highest = ceiling_of(sample);
}

/* Lets the highest ceiling stand in for a missing usual one. Returns whether there is any. */
static bool complete(struct ceilings *ceilings)
{
    if (ceilings->usual.rate == 0)
        ceilings->usual = ceilings->highest;
    return ceilings->usual.rate > 0;
}

static int keep_if_whole(struct roofs *roofs, struct roof *roof)
{
    bool has_memory = false;

    for (size_t level = 0; level < LEVEL_COUNT; level++)
        has_memory |= complete(&roof->memory[level]);
    if (!has_memory || !complete(&roof->compute))
        return 0;
    return ARRAY_APPEND(roofs->items, roofs->count, *roof);
}

int roofs_build(const struct roof_sample *samples, size_t count, struct roofs *roofs)
{
    size_t *order = calloc(count + 1, sizeof(*order));
    struct roof roof = { 0 };
    int result = 0;

    *roofs = (struct roofs){ 0 };
    if (!order)
        return -ENOMEM;
    for (size_t i = 0; i < count; i++)
        order[i] = i;
    qsort_r(order, count, sizeof(*order), compare_indexes, (void *)samples);
    for (size_t i = 0; i < count && result == 0; i++) {
        const struct roof_sample *sample = &samples[order[i]];

        if (i == 0 || roof_sample_compare(&samples[order[i - 1]], sample))
            add_sample(&roof, sample);
        if (i + 1 == count || roof_sample_compare_roofs(sample, &samples[order[i + 1]])) {
            result = keep_if_whole(roofs, &roof);
            roof = (struct roof){ 0 };
        }
    }
    free(order);
    if (result)
        roofs_free(roofs);
    return result;
}

void roofs_free(struct roofs *roofs)
{
    free(roofs->items);
    *roofs = (struct roofs){ 0 };
}

static bool suits_better(const struct roof *roof, const struct roof *other, uint32_t threads)
{
    long long distance = llabs((long long)roof->threads - threads);
    long long other_distance = llabs((long long)other->threads - threads);

    if (distance != other_distance)
        return distance < other_distance;
    /* Scaled up, a roof can only be too high; scaled down, a shared level's would be too low. */
    if (roof->threads != other->threads)
        return roof->threads < other->threads;
    return roof->compute.usual.rate >= other->compute.usual.rate;
}

const struct roof *roofs_nearest(const struct roofs *roofs, enum data_type type, uint32_t threads)
{
    const struct roof *best = NULL;

    for (size_t i = 0; i < roofs->count; i++) {
        const struct roof *roof = &roofs->items[i];

        if (roof->type == type && (!best || suits_better(roof, best, threads)))
            best = roof;
    }
    return best;
}

const struct roof *roofs_of_width(const struct roofs *roofs, const struct roof *like,
                                  int vector_bytes)
{
    const struct roof *best = NULL;

    for (const struct roof *roof = roofs->items; roof < roofs->items + roofs->count; roof++) {
        if (roof->type == like->type && roof->threads == like->threads &&
            isa_vector_bytes(roof->isa) == vector_bytes &&
            (!best || roof->compute.usual.rate > best->compute.usual.rate))
            best = roof;
    }
    return best;
}
