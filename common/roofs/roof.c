#include "common/roofs/roof.h"

#include <ctype.h>
#include <stdio.h>
#include <sys/param.h>

#include "common/base/array.h"
#include "common/base/text.h"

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

void access_pattern_format(struct access_pattern pattern, char text[ACCESS_PATTERN_TEXT_SIZE])
{
    snprintf(text, ACCESS_PATTERN_TEXT_SIZE, "%u:%u%s", pattern.loads, pattern.stores,
             pattern.in_place ? " in place" : "");
}

int measured_rate_compare_roofs(const struct measured_rate *a, const struct measured_rate *b)
{
    int order = COMPARE(a->isa, b->isa);

    if (order == 0)
        order = COMPARE(a->type, b->type);
    if (order == 0)
        order = COMPARE(a->threads, b->threads);
    if (order == 0)
        order = COMPARE(a->frequency_hz, b->frequency_hz);
    return order;
}

int measured_rate_compare(const struct measured_rate *a, const struct measured_rate *b)
{
    int order = measured_rate_compare_roofs(a, b);

    if (order == 0)
        order = COMPARE(a->is_memory, b->is_memory);
    if (order)
        return order;
    if (!a->is_memory)
        return COMPARE(a->operation, b->operation);
    order = COMPARE(a->level, b->level);
    if (order == 0)
        order = COMPARE(a->pattern.in_place, b->pattern.in_place);
    if (order == 0)
        order = COMPARE(a->pattern.loads, b->pattern.loads);
    if (order == 0)
        order = COMPARE(a->pattern.stores, b->pattern.stores);
    return order;
}

int measured_rate_compare_trust(const struct measured_rate *a, const struct measured_rate *b)
{
    int order = COMPARE(*a->doubt != '\0', *b->doubt != '\0');

    return order ? order : strcmp(b->timestamp, a->timestamp);
}

/* Orders indexes into `context` so that the rate that counts leads those of the same thing. */
static int compare_indexes(const void *left, const void *right, void *context)
{
    const struct measured_rate *a = (const struct measured_rate *)context + *(const size_t *)left;
    const struct measured_rate *b = (const struct measured_rate *)context + *(const size_t *)right;
    int order = measured_rate_compare(a, b);

    if (order == 0)
        order = measured_rate_compare_trust(a, b);
    if (order == 0)
        order = COMPARE(a, b);
    return order;
}

static bool is_usual(const struct measured_rate *measured)
{
    if (!measured->is_memory)
        return measured->operation != OP_FMA_ADD;
    return measured->pattern.loads == 2 && measured->pattern.stores == 1 &&
           !measured->pattern.in_place;
}

struct ceiling ceiling_of(const struct measured_rate *measured)
{
    struct ceiling ceiling = { .rate = measured->rate,
                               .is_memory = measured->is_memory,
                               .is_doubtful = *measured->doubt != '\0',
                               .pattern = measured->pattern };
    const char *name = measured->is_memory ? roof_level_names[measured->level]
                                           : operation_titles[measured->operation];

    if (!measured->is_memory || is_usual(measured))
        snprintf(ceiling.name, sizeof(ceiling.name), "%s", name);
    else if (measured->pattern.in_place)
        snprintf(ceiling.name, sizeof(ceiling.name), "%s in place", name);
    else
        snprintf(ceiling.name, sizeof(ceiling.name), "%s %u:%u", name, measured->pattern.loads,
                 measured->pattern.stores);
    return ceiling;
}

/* Where a record does not say, L1 and L2 are taken for a core's own, as on most CPUs. */
static bool leaves_level_shared(const struct measured_rate *measured)
{
    if (!measured->sharing_cores || !measured->instances || !measured->cores)
        return measured->level >= LEVEL_L3;
    return measured->cores < (uint64_t)measured->instances * measured->sharing_cores;
}

/* A division is never the peak, and a doubtful extra ceiling is left out. */
static bool is_relied_on(const struct measured_rate *measured)
{
    return is_usual(measured) && (measured->is_memory || measured->operation != OP_DIV);
}

static bool tops(const struct ceiling *ceiling, const struct ceiling *highest)
{
    if (highest->rate > 0 && ceiling->is_doubtful != highest->is_doubtful)
        return highest->is_doubtful;
    return ceiling->rate > highest->rate;
}

/* A roof in the making. */
struct draft {
    struct roof roof;
    const char *timestamp; /* of its newest rate */
    const char *any_doubt; /* of any rate */
};

static void add_rate(struct draft *draft, const struct measured_rate *measured)
{
    struct roof *roof = &draft->roof;
    struct ceilings *ceilings =
        measured->is_memory ? &roof->memory[measured->level] : &roof->compute;
    const struct ceiling ceiling = ceiling_of(measured);

    roof->isa = measured->isa;
    roof->type = measured->type;
    roof->threads = measured->threads;
    roof->frequency_hz = measured->frequency_hz;
    roof->cores = MAX(roof->cores, measured->cores);
    if (measured->is_memory)
        roof->is_shared[measured->level] |= leaves_level_shared(measured);
    if (is_usual(measured) && measured->rate > ceilings->usual.rate)
        ceilings->usual = ceiling;
    if (tops(&ceiling, &ceilings->highest))
        ceilings->highest = ceiling;
    if (ceiling.is_doubtful)
        draft->any_doubt = measured->doubt;
    if (ceiling.is_doubtful && is_relied_on(measured))
        text_copy(roof->doubt, sizeof(roof->doubt), measured->doubt);
    if (strcmp(measured->timestamp, draft->timestamp) > 0)
        draft->timestamp = measured->timestamp;
}

/* Lets the highest ceiling stand in for a missing usual one. Returns whether there is any. */
static bool complete(struct draft *draft, struct ceilings *ceilings)
{
    if (ceilings->usual.rate == 0)
        ceilings->usual = ceilings->highest;
    if (ceilings->highest.rate < ceilings->usual.rate)
        ceilings->highest = ceilings->usual;
    if (ceilings->usual.is_doubtful && !*draft->roof.doubt)
        text_copy(draft->roof.doubt, sizeof(draft->roof.doubt), draft->any_doubt);
    return ceilings->usual.rate > 0;
}

static bool is_whole(struct draft *draft)
{
    bool has_memory = false;

    for (size_t level = 0; level < LEVEL_COUNT; level++)
        has_memory |= complete(draft, &draft->roof.memory[level]);
    return has_memory && complete(draft, &draft->roof.compute);
}

static bool is_doubtful(const struct roof *roof)
{
    return *roof->doubt != '\0';
}

/* Roofs come in order, so one that differs only in its frequency is the last. `last_timestamp` is
 * that of the last roof's newest rate. */
static int keep_newest(struct roofs *roofs, const struct roof *roof, const char *timestamp,
                       const char **last_timestamp)
{
    struct roof *last = roofs->count ? &roofs->items[roofs->count - 1] : NULL;
    bool has_rival = roofs->count && last->isa == roof->isa && last->type == roof->type &&
                     last->threads == roof->threads;

    if (has_rival && is_doubtful(roof) && !is_doubtful(last))
        return 0;
    if (has_rival && is_doubtful(roof) == is_doubtful(last) &&
        strcmp(timestamp, *last_timestamp) < 0)
        return 0;
    *last_timestamp = timestamp;
    if (!has_rival)
        return ARRAY_APPEND(roofs->items, roofs->count, *roof);
    *last = *roof;
    return 0;
}

int roofs_build(const struct measured_rate *rates, size_t count, struct roofs *roofs)
{
    size_t *order = calloc(count + 1, sizeof(*order));
    const struct draft empty = { .timestamp = "", .any_doubt = "" };
    struct draft draft = empty;
    const char *last_timestamp = "";
    int result = 0;

    *roofs = (struct roofs){ 0 };
    if (!order)
        return -ENOMEM;
    for (size_t i = 0; i < count; i++)
        order[i] = i;
    qsort_r(order, count, sizeof(*order), compare_indexes, (void *)rates);
    for (size_t i = 0; i < count && result == 0; i++) {
        const struct measured_rate *measured = &rates[order[i]];

        if (i == 0 || measured_rate_compare(&rates[order[i - 1]], measured))
            add_rate(&draft, measured);
        if (i + 1 < count && measured_rate_compare_roofs(measured, &rates[order[i + 1]]) == 0)
            continue;
        if (is_whole(&draft))
            result = keep_newest(roofs, &draft.roof, draft.timestamp, &last_timestamp);
        draft = empty;
    }
    free(order);
    if (result)
        roofs_free(roofs);
    return result;
}

void roofs_free(struct roofs *roofs)
{
    free(roofs->items);
    free(roofs->rates);
    *roofs = (struct roofs){ 0 };
}

void roofs_prefer_isa(struct roofs *roofs, enum isa isa)
{
    bool has_type[TYPE_COUNT] = { 0 };
    size_t kept = 0;

    for (size_t i = 0; i < roofs->count; i++)
        has_type[roofs->items[i].type] |= roofs->items[i].isa == isa;
    for (size_t i = 0; i < roofs->count; i++) {
        if (roofs->items[i].isa == isa || !has_type[roofs->items[i].type])
            roofs->items[kept++] = roofs->items[i];
    }
    roofs->count = kept;
}

/* A vector whose length the CPU sets is at least as wide as any other of its machine. */
static int vector_rank(const struct roof *roof)
{
    int bytes = isa_vector_bytes(roof->isa);

    return bytes == WIDTH_SET_BY_CPU ? INT32_MAX : bytes;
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
    /* A doubtful rate cannot say which is the higher, so the width must. */
    if ((is_doubtful(roof) || is_doubtful(other)) && vector_rank(roof) != vector_rank(other))
        return vector_rank(roof) > vector_rank(other);
    if (is_doubtful(roof) != is_doubtful(other))
        return is_doubtful(other);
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
    const struct roof *sound = NULL;
    for (size_t i = 0; best && is_doubtful(best) && i < roofs->count; i++) {
        const struct roof *roof = &roofs->items[i];

        if (roof->type == type && roof->isa == best->isa && !is_doubtful(roof) &&
            (!sound || suits_better(roof, sound, threads)))
            sound = roof;
    }
    return sound ? sound : best;
}

const struct roof *roofs_of_width(const struct roofs *roofs, const struct roof *like,
                                  int vector_bytes)
{
    const struct roof *best = NULL;

    for (const struct roof *roof = roofs->items; roof < roofs->items + roofs->count; roof++) {
        if (roof->type == like->type && roof->threads == like->threads &&
            isa_vector_bytes(roof->isa) == vector_bytes && !is_doubtful(roof) &&
            (!best || roof->compute.usual.rate > best->compute.usual.rate))
            best = roof;
    }
    return best;
}
