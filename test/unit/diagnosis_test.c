/* Causes and gains of loops that are written by hand, on a machine of round numbers. */
#include <string.h>

#include "common/analysis/diagnosis.h"
#include "common/files/json.h"
#include "common/store/evidence_line.h"
#include "test/unit/unit.h"

/* Each loop has this many iterations, so a time in seconds is also one in cycles an iteration. */
#define ITERATIONS 1e9
#define CYCLE 1e-9

enum { SCALAR, BITS_256 = 2, BITS_512 };

/* 4 instructions, 2 FP instructions, 2 loads or 1 store a cycle, and vectors of 256 bits. */
static struct machine_model machine(void)
{
    struct machine_model model = {
        .cycle = CYCLE,
        .instruction = CYCLE / 4,
        .taken_branch = CYCLE,
        .gather_element = CYCLE,
        .integer_load = CYCLE / 2,
        .integer_store = CYCLE,
        .widest = BITS_256,
        .branch_miss = 20 * CYCLE,
        .subnormal_multiply = 150 * CYCLE,
        .shared_line = 100 * CYCLE,
        .shared_store = 10 * CYCLE,
        .capacity = { 32 << 10, 1 << 20, 16 << 20 },
        .levels = { { 14e-9, 2e-9, 2e-9, 3e-9, 2e-9, 2e-9 },
                    { 50e-9, 5e-9, 4e-9, 6e-9, 5e-9, 5e-9 },
                    { 300e-9, 30e-9, 16e-9, 24e-9, 30e-9, 30e-9 } },
    };

    for (enum operation_class kind = CLASS_LOAD; kind < CLASS_COUNT; kind++)
        model.operations[kind] = kind >= CLASS_DIVIDE_32 ? 10 * CYCLE : CYCLE / 2;
    for (unsigned width = 0; width < OPERAND_WIDTHS; width++)
        model.operations[CLASS_STORE + width] = CYCLE;
    for (enum chain_link link = 0; link < LINK_COUNT; link++)
        model.links[link] = link == LINK_INTEGER ? CYCLE : 4 * CYCLE;
    return model;
}

static struct point_loop loop_of(double cycles, double instructions)
{
    struct point_loop loop = { .seconds = cycles * CYCLE * ITERATIONS, .precision_bits = 64 };

    loop.evidence.operations[CLASS_INSTRUCTION] = (uint64_t)(instructions * ITERATIONS);
    loop.evidence.operations[CLASS_ITERATION] = loop.evidence.operations[CLASS_BRANCH] =
        (uint64_t)ITERATIONS;
    loop.evidence.observation.known_groups = (1 << OBSERVED_GROUP_COUNT) - 1;
    return loop;
}

/* These two take a number for each iteration. */
static void count(struct point_loop *loop, enum operation_class kind, double each)
{
    loop->evidence.operations[kind] = (uint64_t)(each * ITERATIONS);
}

static void observe(struct point_loop *loop, enum observed observed, double each)
{
    loop->evidence.observation.values[observed] =
        (float)(each * ITERATIONS / (double)loop->evidence.operations[CLASS_INSTRUCTION]);
}

static void miss_to_dram(struct point_loop *loop, enum miss_pattern pattern, double lines)
{
    observe(loop, OBSERVED_MISSES + PRIVATE_LEVELS * pattern, lines);
    observe(loop, OBSERVED_MISSES + PRIVATE_LEVELS * pattern + 1, lines);
    observe(loop, OBSERVED_DISTANCES + DISTANCE_BUCKETS - 1, lines);
}

static struct diagnosis diagnose_on(const struct machine_model *model,
                                    const struct point_loop *loop)
{
    struct studied_loop studied;
    struct diagnosis diagnosis;

    study_loop(loop, model, (const double[]){ 1, 1, 1 }, 1, &studied);
    diagnose(&studied, &diagnosis);
    return diagnosis;
}

/* Resources get in each other's way a little, so a gain is only near the ratio of two of them. */
static void assert_finding(const struct point_loop *loop, enum cause cause, enum remedy remedy,
                           double speedup)
{
    const struct machine_model model = machine();
    const struct loop_finding found = diagnose_on(&model, loop).findings[0];

    assert_string_equal(cause_texts[found.cause].name, cause_texts[cause].name);
    assert_int_equal(found.remedy, remedy);
    assert_in_range((int)(100 * found.speedup), (int)(75 * speedup), (int)(110 * speedup));
}

static bool advises(const struct machine_model *model, const struct point_loop *loop,
                    enum remedy remedy)
{
    const struct diagnosis diagnosis = diagnose_on(model, loop);
    bool is_advised = false;

    for (size_t i = 0; i < diagnosis.count; i++)
        is_advised |= diagnosis.findings[i].remedy == remedy;
    return is_advised;
}

TEST(scalar_arithmetic_gains_its_lanes)
{
    struct point_loop loop = loop_of(10, 22);

    count(&loop, CLASS_FMA + SCALAR, 20);
    assert_finding(&loop, CAUSE_SCALAR, REMEDY_VECTORISE, 4);
}

TEST(a_remedy_gains_only_until_the_next_resource_limits)
{
    struct point_loop loop = loop_of(10.7, 22);

    count(&loop, CLASS_FMA + SCALAR, 20);
    miss_to_dram(&loop, MISS_SEQUENTIAL, 5.0 / 16);
    assert_finding(&loop, CAUSE_SCALAR, REMEDY_VECTORISE, 10.7 / 5);
}

TEST(a_recurrence_is_never_to_be_vectorised_but_a_sum_is_reordered)
{
    const struct machine_model model = machine();
    struct point_loop loop = loop_of(4, 4);

    count(&loop, CLASS_ADD + SCALAR, 1);
    observe(&loop, OBSERVED_CHAIN + LINK_ADD, 1);
    observe(&loop, OBSERVED_REDUCTIONS, 1);
    assert_finding(&loop, CAUSE_DEPENDENCY, REMEDY_REORDER_SUM, 4);
    observe(&loop, OBSERVED_RECURRENCES, 1);
    assert_finding(&loop, CAUSE_DEPENDENCY, REMEDY_INTERLEAVE, 4);
    assert_false(advises(&model, &loop, REMEDY_VECTORISE));

    /* Nor where the arithmetic takes longer than the chain. */
    loop = loop_of(10, 22);
    count(&loop, CLASS_FMA + SCALAR, 20);
    observe(&loop, OBSERVED_RECURRENCES, 1);
    assert_false(advises(&model, &loop, REMEDY_VECTORISE));
}

TEST(wider_vectors_are_advised_only_where_they_do_more)
{
    struct machine_model model = machine();
    struct point_loop loop = loop_of(10, 22);

    count(&loop, CLASS_FMA + BITS_256, 20);
    assert_finding(&loop, CAUSE_COMPUTE, REMEDY_NONE, 1);
    model.widest = BITS_512;
    assert_true(advises(&model, &loop, REMEDY_WIDEN));
    model.operations[CLASS_FMA + BITS_512] = CYCLE;
    assert_false(advises(&model, &loop, REMEDY_WIDEN));
}

TEST(divisions_by_one_number_need_one_reciprocal)
{
    struct point_loop loop = loop_of(30, 8);

    count(&loop, CLASS_DIVIDE_64 + BITS_256, 3);
    observe(&loop, OBSERVED_REPEATED_DIVISORS, 2);
    assert_finding(&loop, CAUSE_DIVIDE, REMEDY_SHARE_RECIPROCAL, 3);
}

TEST(misses_that_wait_for_each_other_are_latency_and_those_in_order_bandwidth)
{
    struct point_loop loop = loop_of(300, 4);

    miss_to_dram(&loop, MISS_IRREGULAR, 1);
    for (enum observed kind = OBSERVED_IRREGULAR_MISSES; kind <= OBSERVED_DEPENDENT_MISSES; kind++)
        observe(&loop, kind, 1);
    assert_finding(&loop, CAUSE_MEMORY_LATENCY, REMEDY_OVERLAP_MISSES, 8);
    loop = loop_of(16, 4);
    miss_to_dram(&loop, MISS_SEQUENTIAL, 1);
    assert_finding(&loop, CAUSE_DRAM, REMEDY_BLOCK_FOR_L2, 16.0 / 2);
}

TEST(misses_that_a_busy_unit_hides_are_not_the_cause)
{
    struct point_loop loop = loop_of(13, 22);

    count(&loop, CLASS_FMA + BITS_256, 20);
    miss_to_dram(&loop, MISS_IRREGULAR, 0.4);
    assert_finding(&loop, CAUSE_COMPUTE, REMEDY_NONE, 1);
}

TEST(vectors_that_are_loaded_for_one_element_each_are_a_stride)
{
    struct point_loop loop = loop_of(64, 20);

    count(&loop, CLASS_LOAD + BITS_256, 8);
    count(&loop, CLASS_VECTOR, 7);
    count(&loop, CLASS_ADD + BITS_256, 1);
    miss_to_dram(&loop, MISS_SEQUENTIAL, 4);
    loop.evidence.observation.culprits[CULPRIT_STRIDED] =
        (struct culprit){ .size = 32, .stride = 256 };
    assert_finding(&loop, CAUSE_STRIDED, REMEDY_SPLIT_STRUCTURES, 4);
}

TEST(subnormals_are_blamed_only_where_the_cpu_pays_for_them)
{
    struct machine_model model = machine();
    struct point_loop loop = loop_of(155, 12);

    count(&loop, CLASS_MULTIPLY + BITS_256, 10);
    observe(&loop, OBSERVED_SUBNORMAL_MULTIPLIES, 1);
    assert_finding(&loop, CAUSE_DENORMALS, REMEDY_FLUSH_SUBNORMALS, 155.0 / 5);
    model.subnormal_multiply = 0;
    assert_int_equal(diagnose_on(&model, &loop).findings[0].cause, CAUSE_UNEXPLAINED);
}

TEST(true_and_false_sharing_have_their_own_remedies)
{
    struct point_loop loop = loop_of(30, 20);

    observe(&loop, OBSERVED_SHARED_STORES, 1);
    assert_finding(&loop, CAUSE_SHARING, REMEDY_SEPARATE_LINES, 30.0 / 5);
    observe(&loop, OBSERVED_SAME_BYTE_STORES, 1);
    assert_finding(&loop, CAUSE_SHARING, REMEDY_PRIVATISE, 30.0 / 5);
}

TEST(a_loop_that_nothing_explains_has_no_gain)
{
    const struct machine_model model = machine();
    const struct point_loop loop = loop_of(100, 20);
    const struct diagnosis diagnosis = diagnose_on(&model, &loop);

    assert_int_equal(diagnosis.count, 1);
    assert_int_equal(diagnosis.findings[0].cause, CAUSE_UNEXPLAINED);
    assert_true(isnan(diagnosis.findings[0].speedup));
}

TEST(each_number_of_the_evidence_comes_back_from_its_line)
{
    struct site_evidence written = loop_of(1, 1).evidence, read;
    json_object *line = json_object_new_object();

    for (enum operation_class kind = 0; kind < CLASS_COUNT; kind++)
        written.operations[kind] = UINT64_MAX - kind;
    for (enum observed observed = 0; observed < OBSERVED_COUNT; observed++)
        written.observation.values[observed] = 1.0F / (float)(3 + observed);
    written.observation.culprits[CULPRIT_STRIDED] =
        (struct culprit){ .address = 1, .text = "mov \"", .size = 8, .stride = 4096 };
    evidence_put(line, &written);
    json_object *parsed = json_tokener_parse(json_object_to_json_string(line));
    evidence_get(parsed, &read);
    assert_memory_equal(read.operations, written.operations, sizeof(read.operations));
    assert_memory_equal(read.observation.values, written.observation.values,
                        sizeof(read.observation.values));
    assert_string_equal(read.observation.culprits[CULPRIT_STRIDED].text, "mov \"");
    assert_int_equal(read.observation.culprits[CULPRIT_STRIDED].stride, 4096);
    json_object_put(parsed);
    json_object_put(line);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(scalar_arithmetic_gains_its_lanes),
        cmocka_unit_test(a_remedy_gains_only_until_the_next_resource_limits),
        cmocka_unit_test(a_recurrence_is_never_to_be_vectorised_but_a_sum_is_reordered),
        cmocka_unit_test(wider_vectors_are_advised_only_where_they_do_more),
        cmocka_unit_test(divisions_by_one_number_need_one_reciprocal),
        cmocka_unit_test(misses_that_wait_for_each_other_are_latency_and_those_in_order_bandwidth),
        cmocka_unit_test(misses_that_a_busy_unit_hides_are_not_the_cause),
        cmocka_unit_test(vectors_that_are_loaded_for_one_element_each_are_a_stride),
        cmocka_unit_test(subnormals_are_blamed_only_where_the_cpu_pays_for_them),
        cmocka_unit_test(true_and_false_sharing_have_their_own_remedies),
        cmocka_unit_test(a_loop_that_nothing_explains_has_no_gain),
        cmocka_unit_test(each_number_of_the_evidence_comes_back_from_its_line),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
