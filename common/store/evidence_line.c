#include "common/store/evidence_line.h"

#include <stdio.h>
#include <stdlib.h>

#include "common/base/array.h"
#include "common/base/text.h"
#include "common/files/json.h"
#include "common/files/jsonl.h"

/* A member holds the numbers from its first to the next member's: as an array if they are several.
 */
struct member {
    const char *key;
    size_t first;
};

static const struct member operation_members[] = {
    { "instructions", CLASS_INSTRUCTION },
    { "iterations", CLASS_ITERATION },
    { "branches", CLASS_BRANCH },
    { "jumps", CLASS_JUMP },
    { "calls", CLASS_CALL },
    { "gathered_elements", CLASS_GATHERED_ELEMENT },
    { "streamed_bytes", CLASS_STREAMED_BYTE },
    { "string_bytes", CLASS_STRING_BYTE },
    { "atomics", CLASS_ATOMIC },
    { "vector_operations", CLASS_VECTOR },
    { "integer_divides", CLASS_INTEGER_DIVIDE_32 },
    { "loads", CLASS_LOAD },
    { "stores", CLASS_STORE },
    { "adds", CLASS_ADD },
    { "multiplies", CLASS_MULTIPLY },
    { "fmas", CLASS_FMA },
    { "divides_f32", CLASS_DIVIDE_32 },
    { "divides_f64", CLASS_DIVIDE_64 },
    { "roots_f32", CLASS_ROOT_32 },
    { "roots_f64", CLASS_ROOT_64 },
    { NULL, CLASS_COUNT },
};

static const struct member observed_members[] = {
    { "misses", OBSERVED_MISSES },
    { "write_backs", OBSERVED_WRITE_BACKS },
    { "distances", OBSERVED_DISTANCES },
    { "unplaced", OBSERVED_UNPLACED },
    { "chain", OBSERVED_CHAIN },
    { "chain_in_memory", OBSERVED_CHAIN_IN_MEMORY },
    { "unrepeated_cycles", OBSERVED_UNREPEATED_CYCLES },
    { "reductions", OBSERVED_REDUCTIONS },
    { "recurrences", OBSERVED_RECURRENCES },
    { "irregular_misses", OBSERVED_IRREGULAR_MISSES },
    { "serial_misses", OBSERVED_SERIAL_MISSES },
    { "dependent_misses", OBSERVED_DEPENDENT_MISSES },
    { "conflict_misses", OBSERVED_CONFLICT_MISSES },
    { "evicted_lines", OBSERVED_EVICTED_LINES },
    { "used_bytes", OBSERVED_USED_BYTES },
    { "shared_stores", OBSERVED_SHARED_STORES },
    { "same_byte_stores", OBSERVED_SAME_BYTE_STORES },
    { "branch_misses", OBSERVED_BRANCH_MISSES },
    { "indirect_accesses", OBSERVED_INDIRECT_ACCESSES },
    { "repeated_divisors", OBSERVED_REPEATED_DIVISORS },
    { "subnormals", OBSERVED_SUBNORMAL_ADDS },
    { "lanes", OBSERVED_LANES },
    { "idle_lanes", OBSERVED_IDLE_LANES },
    { NULL, OBSERVED_COUNT },
};

static const char *const group_keys[OBSERVED_GROUP_COUNT] = { "traffic", "flow", "operands" };

static const char *const culprit_keys[CULPRIT_COUNT] = { "chain",  "strided", "irregular",
                                                         "shared", "branch",  "streamed" };

static json_object *operation_to_json(const struct site_evidence *evidence, size_t index)
{
    uint64_t count = evidence->operations[index];

    return count ? json_object_new_uint64(count) : NULL;
}

static json_object *observed_to_json(const struct site_evidence *evidence, size_t index)
{
    double value = evidence->observation.values[index];
    char text[32];

    /* Nine digits give a float back exactly. */
    snprintf(text, sizeof(text), "%.9g", value);
    return value > 0 ? json_object_new_double_s(value, text) : NULL;
}

/* `number_at` gives NULL for 0, and a member of only zeros is left out. */
static void put_member(json_object *object, const struct member *member,
                       const struct site_evidence *evidence,
                       json_object *(*number_at)(const struct site_evidence *, size_t))
{
    json_object *list = json_object_new_array();
    bool is_zero = true;

    for (size_t index = member->first; index < member[1].first; index++) {
        json_object *number = number_at(evidence, index);

        is_zero &= !number;
        json_put(list, NULL, number ? number : json_object_new_int(0));
    }
    if (!is_zero)
        json_put(object, member->key,
                 json_object_get(json_get_length(list) == 1 ? json_object_array_get_idx(list, 0)
                                                            : list));
    json_object_put(list);
}

static void put_culprit(json_object *object, const struct culprit *culprit)
{
    json_put_count(object, "address", culprit->address);
    json_put_text(object, "text", culprit->text);
    json_put_text(object, "source", culprit->source);
    if (!culprit->size)
        return;
    json_put_flag(object, "is_store", culprit->is_store);
    json_put_flag(object, "revisits", culprit->revisits);
    json_put_flag(object, "skips_lines", culprit->skips_lines);
    json_put_flag(object, "suits_interchange", culprit->suits_interchange);
    json_put_count(object, "size", culprit->size);
    json_put_count(object, "run_length", culprit->run_length);
    json_put_count(object, "stride", culprit->stride);
    json_put_count(object, "span", culprit->span);
}

void evidence_put(json_object *line, const struct site_evidence *evidence)
{
    const struct observation *observation = &evidence->observation;
    json_object *operations = json_put(line, "operations", json_object_new_object());

    for (const struct member *member = operation_members; member->key; member++)
        put_member(operations, member, evidence, operation_to_json);
    json_put_count(line, "windows", observation->windows);
    for (enum observed_group group = 0; group < OBSERVED_GROUP_COUNT; group++) {
        if (observation_knows(observation, group))
            json_put(line, group_keys[group], json_object_new_object());
    }
    for (const struct member *member = observed_members; member->key; member++)
        put_member(json_object_object_get(line, group_keys[observed_group_of(member->first)]),
                   member, evidence, observed_to_json);
    json_object *culprits = json_put(line, "culprits", json_object_new_object());
    for (enum culprit_kind kind = 0; kind < CULPRIT_COUNT; kind++) {
        if (observation->culprits[kind].address)
            put_culprit(json_put(culprits, culprit_keys[kind], json_object_new_object()),
                        &observation->culprits[kind]);
    }
}

/* NULL, which json-c reads as 0, if it is absent. */
static json_object *number_of(json_object *object, const struct member *member, size_t index)
{
    json_object *value = json_object_object_get(object, member->key);

    if (!json_object_is_type(value, json_type_array))
        return index == member->first ? value : NULL;
    return json_object_array_get_idx(value, index - member->first);
}

static uint64_t get_count(json_object *object, const char *key)
{
    return json_object_get_uint64(json_object_object_get(object, key));
}

static bool get_flag(json_object *object, const char *key)
{
    return json_object_get_boolean(json_object_object_get(object, key));
}

static struct culprit get_culprit(json_object *object)
{
    struct culprit culprit = {
        .address = (uint32_t)get_count(object, "address"),
        .is_store = get_flag(object, "is_store"),
        .revisits = get_flag(object, "revisits"),
        .skips_lines = get_flag(object, "skips_lines"),
        .suits_interchange = get_flag(object, "suits_interchange"),
        .size = (uint32_t)get_count(object, "size"),
        .run_length = (uint32_t)get_count(object, "run_length"),
        .stride = get_count(object, "stride"),
        .span = get_count(object, "span"),
    };

    text_copy(culprit.text, sizeof(culprit.text), json_get_text(object, "text") ?: "");
    text_copy(culprit.source, sizeof(culprit.source), json_get_text(object, "source") ?: "");
    return culprit;
}

void evidence_get(json_object *line, struct site_evidence *evidence)
{
    struct observation *observation = &evidence->observation;

    *evidence =
        (struct site_evidence){ .observation.windows = (uint32_t)get_count(line, "windows") };
    for (const struct member *member = operation_members; member->key; member++) {
        for (size_t index = member->first; index < member[1].first; index++)
            evidence->operations[index] = json_object_get_uint64(
                number_of(json_object_object_get(line, "operations"), member, index));
    }
    for (const struct member *member = observed_members; member->key; member++) {
        enum observed_group group = observed_group_of(member->first);
        json_object *object = json_object_object_get(line, group_keys[group]);

        observation->known_groups |= object ? 1U << group : 0;
        for (size_t index = member->first; index < member[1].first; index++)
            observation->values[index] =
                (float)json_object_get_double(number_of(object, member, index));
    }
    for (enum culprit_kind kind = 0; kind < CULPRIT_COUNT; kind++)
        observation->culprits[kind] = get_culprit(
            json_object_object_get(json_object_object_get(line, "culprits"), culprit_keys[kind]));
}
