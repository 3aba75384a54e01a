/* Picks the instructions of a site that advice can point at. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "preload/observer/state.h"

/* An instruction that runs less than one part in this many of the site's commonest is not typical
 * of its loop. */
enum { TYPICAL_PARTS = 8 };

enum { LINKS_MAX = 64 };

static bool has_stride(const struct behaviour *behaviour)
{
    return behaviour->stride.value != 0 && 2 * behaviour->stride.lead > behaviour->accesses;
}

/* An unrolled loop's accesses have strides too, and so does a walk through an array of structures,
 * which only the lines' use tells from it. So those rank below all that skip lines. */
static double strided_weight(const struct described_instruction *instruction,
                             const struct behaviour *behaviour)
{
    const uint32_t *misses = behaviour->misses;

    if (!has_stride(behaviour) || llabs(behaviour->stride.value) <= instruction->access_size)
        return 0;
    if (misses[MISS_STRIDED] > misses[MISS_SEQUENTIAL])
        return (double)misses[MISS_STRIDED] + MAX(behaviour->conflicts, 0) + behaviour->accesses;
    return (double)misses[MISS_SEQUENTIAL] / UINT32_MAX;
}

static double weight_as(enum culprit_kind kind, const struct described_instruction *instruction,
                        const struct behaviour *behaviour)
{
    switch (kind) {
    case CULPRIT_CHAIN:
        return (double)behaviour->chain_visits * (typical_latencies[instruction->link] + 0.5);
    case CULPRIT_STRIDED:
        return strided_weight(instruction, behaviour);
    case CULPRIT_IRREGULAR:
        return behaviour->misses[MISS_IRREGULAR];
    case CULPRIT_SHARED:
        return behaviour->shared_stores;
    case CULPRIT_STREAMED:
        return instruction->bypasses_caches ? behaviour->accesses : 0;
    default:
        return behaviour->branch_misses;
    }
}

static bool stays_near_in_outer_loop(const struct behaviour *behaviour)
{
    if (behaviour->lowest == behaviour->highest)
        return true;
    return behaviour->outer_stride.lead > 0 && llabs(behaviour->outer_stride.value) <= LINE_BYTES;
}

static bool suits_interchange(const struct observer *observer, site_id site, uint32_t executions)
{
    for (size_t id = 0; id < observer->code.instruction_count; id++) {
        const struct behaviour *behaviour = &observer->behaviours[id];

        if (observer->code.instructions[id].site == site &&
            behaviour->accesses > executions / TYPICAL_PARTS &&
            !stays_near_in_outer_loop(behaviour))
            return false;
    }
    return true;
}

static void append_name(char *text, const char *name, unsigned repeats)
{
    char item[CULPRIT_TEXT_SIZE + 16];
    size_t used = strlen(text);

    if (repeats > 1)
        snprintf(item, sizeof(item), "%u x %s", repeats, name);
    else
        snprintf(item, sizeof(item), "%s", name);
    if (used + strlen(", ") + strlen(item) + sizeof(", ...") <= CULPRIT_TEXT_SIZE)
        stpcpy(used ? stpcpy(text + used, ", ") : text, item);
    else if (used && used + sizeof(", ...") <= CULPRIT_TEXT_SIZE && text[used - 1] != '.')
        stpcpy(text + used, ", ...");
}

/* Lists the first of them in the order of their addresses, and returns how many that is. */
static size_t find_links(const struct observer *observer, instruction_id slowest,
                         const struct described_instruction *links[LINKS_MAX + 1])
{
    const struct described_instruction *instructions = observer->code.instructions;
    size_t count = 0;

    for (size_t id = 0; id < observer->code.instruction_count; id++) {
        const struct described_instruction *link = &instructions[id];
        size_t place = count;

        if (link->site != instructions[slowest].site ||
            (link->link == LINK_MOVE && !link->loads && !link->stores) ||
            2 * observer->behaviours[id].chain_visits < observer->behaviours[slowest].chain_visits)
            continue;
        for (; place > 0 && links[place - 1]->pc > link->pc; place--)
            links[place] = links[place - 1];
        links[place] = link;
        count = MIN(count + 1, LINKS_MAX);
    }
    return count;
}

/* A chain of one link keeps its operands, which name the variable's register. */
static void list_chain(const struct observer *observer, instruction_id slowest, char *text)
{
    const struct described_instruction *links[LINKS_MAX + 1];
    char list[CULPRIT_TEXT_SIZE] = "", name[CULPRIT_TEXT_SIZE], last[CULPRIT_TEXT_SIZE] = "";
    size_t count = find_links(observer, slowest, links);
    unsigned repeats = 0;

    for (size_t i = 0; i < count; i++) {
        observer->format(links[i], true, name);
        if (repeats && strcmp(name, last) != 0) {
            append_name(list, last, repeats);
            repeats = 0;
        }
        memcpy(last, name, sizeof(last));
        repeats++;
    }
    append_name(list, last, repeats);
    if (count > 1)
        memcpy(text, list, sizeof(list));
}

/* In an unrolled loop, several instructions share the steps of one access in the source. */
static void undo_unrolling(const struct observer *observer, instruction_id id,
                           struct culprit *strided)
{
    const struct described_instruction *instructions = observer->code.instructions;
    const struct behaviour *own = &observer->behaviours[id];
    uint64_t copies = 1, nearest = strided->stride;

    for (size_t other = 0; other < observer->code.instruction_count; other++) {
        const struct behaviour *behaviour = &observer->behaviours[other];
        uint64_t apart = (uint64_t)llabs((int64_t)(behaviour->last_address - own->last_address));

        if (instructions[other].site != instructions[id].site ||
            instructions[other].stores != instructions[id].stores || !has_stride(behaviour) ||
            behaviour->stride.value != own->stride.value || apart == 0 || apart >= strided->stride)
            continue;
        copies++;
        nearest = MIN(nearest, apart);
    }
    if (nearest * copies != strided->stride)
        return;
    strided->stride = nearest;
    strided->run_length *= (uint32_t)copies;
}

static struct culprit describe(const struct observer *observer, enum culprit_kind kind,
                               instruction_id id)
{
    const struct described_instruction *instruction = &observer->code.instructions[id];
    const struct behaviour *behaviour = &observer->behaviours[id];
    struct culprit culprit = {
        .address = instruction->file_address,
        .is_store = instruction->stores,
        .skips_lines = behaviour->misses[MISS_STRIDED] > behaviour->misses[MISS_SEQUENTIAL],
        .revisits = (uint64_t)behaviour->accesses * instruction->access_size >
                    2 * (behaviour->highest - behaviour->lowest),
        .size = instruction->access_size,
        .run_length = behaviour->accesses / MAX(behaviour->runs, 1),
        .stride = has_stride(behaviour) ? (uint64_t)llabs(behaviour->stride.value) : 0,
        .span = behaviour->highest - behaviour->lowest,
    };

    observer->format(instruction, false, culprit.text);
    if (kind == CULPRIT_CHAIN)
        list_chain(observer, id, culprit.text);
    if (kind == CULPRIT_STRIDED) {
        culprit.suits_interchange =
            suits_interchange(observer, instruction->site, behaviour->executions);
        undo_unrolling(observer, id, &culprit);
    }
    return culprit;
}

void culprits_find(const struct observer *observer, site_id site,
                   struct culprit culprits[CULPRIT_COUNT])
{
    double heaviest[CULPRIT_COUNT] = { 0 };
    instruction_id chosen[CULPRIT_COUNT] = { 0 };

    for (size_t id = 0; id < observer->code.instruction_count; id++) {
        const struct described_instruction *instruction = &observer->code.instructions[id];

        if (instruction->site != site || observer->behaviours[id].executions == 0)
            continue;
        for (enum culprit_kind kind = 0; kind < CULPRIT_COUNT; kind++) {
            double weight = weight_as(kind, instruction, &observer->behaviours[id]);

            if (weight > heaviest[kind]) {
                heaviest[kind] = weight;
                chosen[kind] = (instruction_id)id;
            }
        }
    }
    for (enum culprit_kind kind = 0; kind < CULPRIT_COUNT; kind++)
        culprits[kind] =
            heaviest[kind] > 0 ? describe(observer, kind, chosen[kind]) : (struct culprit){ 0 };
}
