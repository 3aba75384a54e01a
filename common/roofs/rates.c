#include "common/roofs/rates.h"

#include <stdio.h>

#include "common/base/array.h"

static const char *const widths[] = { "scalar", "128", "256", "512" };
static const char *const float_types[] = { "f32", "f64" };
static const char *const integer_types[] = { "i32", "i64" };

/* A member of struct machine_rates, or an array of them, and the words for its subscripts. */
struct named_member {
    const char *name;
    size_t first, count;
    const char *const *subscripts;
};

#define NAMED(name, member)                                                                        \
    {                                                                                              \
        name, MACHINE_RATE_INDEX(member), 1, NULL                                                  \
    }
#define PLAIN(member) NAMED(#member, member)
#define NAMED_ARRAY(name, member, subscripts)                                                      \
    {                                                                                              \
        name, MACHINE_RATE_INDEX(member), ARRAY_LENGTH(machine_rates_missing()->member),           \
            subscripts                                                                             \
    }
#define ARRAY(member, subscripts) NAMED_ARRAY(#member, member, subscripts)
#define LEVEL_MEMBERS(level)                                                                       \
    NAMED("load_latency." #level, levels[LEVEL_##level].load_latency),                             \
        NAMED("random_load." #level, levels[LEVEL_##level].random_load),                           \
        NAMED("line_read." #level, levels[LEVEL_##level].line_read),                               \
        NAMED("line_write." #level, levels[LEVEL_##level].line_write),                             \
        NAMED("strided_line." #level, levels[LEVEL_##level].strided_line),                         \
        NAMED("page_strided_line." #level, levels[LEVEL_##level].page_strided_line)

static const struct named_member members[] = {
    PLAIN(cycle),
    PLAIN(instruction),
    PLAIN(integer_op),
    PLAIN(taken_branch),
    PLAIN(integer_load),
    PLAIN(integer_store),
    ARRAY(load, widths),
    ARRAY(store, widths),
    PLAIN(shuffle),
    PLAIN(gather_element),
    ARRAY(fp_add, widths),
    ARRAY(fp_multiply, widths),
    ARRAY(fma, widths),
    NAMED_ARRAY("divide.f32", divide[RATE_32_BITS], widths),
    NAMED_ARRAY("divide.f64", divide[RATE_64_BITS], widths),
    NAMED_ARRAY("square_root.f32", square_root[RATE_32_BITS], widths),
    NAMED_ARRAY("square_root.f64", square_root[RATE_64_BITS], widths),
    ARRAY(integer_divide, integer_types),
    PLAIN(latency.fp_add),
    PLAIN(latency.fp_multiply),
    PLAIN(latency.fma),
    ARRAY(latency.divide, float_types),
    ARRAY(latency.square_root, float_types),
    PLAIN(latency.convert),
    PLAIN(latency.vector_op),
    PLAIN(latency.shuffle),
    PLAIN(latency.integer_multiply),
    PLAIN(latency.integer_divide),
    PLAIN(latency.fp_store_to_load),
    PLAIN(latency.integer_store_to_load),
    PLAIN(latency.locked_update),
    LEVEL_MEMBERS(L1),
    LEVEL_MEMBERS(L2),
    LEVEL_MEMBERS(L3),
    LEVEL_MEMBERS(L4),
    LEVEL_MEMBERS(DRAM),
    PLAIN(line_streamed),
    PLAIN(branch_miss),
    PLAIN(subnormal_add),
    PLAIN(subnormal_multiply),
    PLAIN(subnormal_divide),
    PLAIN(shared_line),
    PLAIN(shared_store),
    ARRAY(capacity, roof_level_names),
    ARRAY(associativity, roof_level_names),
};

struct machine_rate_name machine_rate_name(size_t index)
{
    struct machine_rate_name name = { "" };

    for (size_t i = 0; i < ARRAY_LENGTH(members); i++) {
        const struct named_member *member = &members[i];

        if (index < member->first || index >= member->first + member->count)
            continue;
        if (member->subscripts)
            snprintf(name.text, sizeof(name.text), "%s.%s", member->name,
                     member->subscripts[index - member->first]);
        else
            snprintf(name.text, sizeof(name.text), "%s", member->name);
    }
    return name;
}

const struct machine_rates *machine_rates_missing(void)
{
    static const union {
        struct machine_rate numbered[MACHINE_RATE_COUNT];
        struct machine_rates named;
    } missing = { .numbered = { [0 ... MACHINE_RATE_COUNT - 1] = { .value = NAN } } };

    return &missing.named;
}

const struct machine_rates *roofs_rates(const struct roofs *roofs)
{
    return roofs->rates ? roofs->rates : machine_rates_missing();
}
