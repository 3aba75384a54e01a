/* The machine's rates in benchmarks.jsonl: their names, and which of several counts. */
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "common/base/text.h"
#include "common/files/json.h"
#include "common/store/stored_benchmarks.h"
#include "test/unit/unit.h"

#define RECORD(day, rates)                                                                         \
    "{\"type\":\"arithmetic\",\"isa\":\"x86\",\"data_type\":\"f64\",\"num_threads\":1,"            \
    "\"operation\":\"add\",\"performance_gops\":1,\"timestamp\":\"2026-01-" day "\"" rates "}\n"
#define RATES(day, entries) RECORD(day, ",\"machine_rates\":{" entries "}")
#define SOUND(name, value) "\"" name "\":{\"value\":" #value "}"
#define DOUBTFUL(name, value)                                                                      \
    "\"" name "\":{\"value\":" #value ",\"doubtful\":true,\"doubtful_reason\":\"it rained\"}"

static struct machine_rates load(const char *lines)
{
    char path[] = "/tmp/carm-test-XXXXXX";
    int fd = mkstemp(path);
    struct stored_benchmarks benchmarks = { 0 };
    struct roofs roofs;

    assert_int_equal(write(fd, lines, strlen(lines)), strlen(lines));
    close(fd);
    stored_benchmarks_read(&(struct followed_file){ .path = path }, &benchmarks);
    unlink(path);
    assert_int_equal(stored_benchmarks_roofs(&benchmarks, NULL, &roofs), 0);
    stored_benchmarks_clear(&benchmarks);
    struct machine_rates rates = *roofs_rates(&roofs);
    roofs_free(&roofs);
    return rates;
}

TEST(each_rate_has_a_name_of_its_own)
{
    for (size_t i = 0; i < MACHINE_RATE_COUNT; i++) {
        assert_string_not_equal(machine_rate_name(i).text, "");
        for (size_t j = 0; j < i; j++)
            assert_string_not_equal(machine_rate_name(i).text, machine_rate_name(j).text);
    }
    assert_string_equal(machine_rate_name(MACHINE_RATE_INDEX(divide[RATE_64_BITS][RATE_256])).text,
                        "divide.f64.256");
    assert_string_equal(machine_rate_name(MACHINE_RATE_INDEX(levels[LEVEL_DRAM].line_read)).text,
                        "line_read.DRAM");
}

TEST(an_older_file_has_only_missing_rates)
{
    struct machine_rates rates = load(RECORD("01", ""));

    for (size_t i = 0; i < MACHINE_RATE_COUNT; i++)
        assert_true(isnan(machine_rate_at(&rates, i)->value));
}

TEST(the_newest_sound_value_counts)
{
    struct machine_rates rates =
        load(RATES("02", SOUND("cycle", 2) "," DOUBTFUL("shuffle", 2) "," DOUBTFUL("fma.128", 2))
                 RATES("03", DOUBTFUL("cycle", 3) "," DOUBTFUL("shuffle", 3))
                     RATES("01", SOUND("cycle", 1) "," SOUND("fma.128", 1)));

    assert_near(rates.cycle.value, 2.0);
    assert_true(machine_rate_is_sound(&rates.cycle));
    assert_near(rates.shuffle.value, 3.0);
    assert_string_equal(rates.shuffle.doubt, "it rained");
    assert_near(rates.fma[RATE_128].value, 1.0);
    assert_false(machine_rate_is_sound(&rates.fma[RATE_256]));
}

TEST(a_value_that_is_no_time_is_missing)
{
    struct machine_rates rates =
        load(RATES("01", "\"cycle\":{\"value\":0},\"shuffle\":{\"value\":-1},\"instruction\":7,"
                         "\"integer_op\":{\"value\":\"fast\"},\"taken_branch\":{\"value\":1e999},"
                         "\"subnormal_add\":{\"value\":0},\"a_newer_rate\":{\"value\":1}")
                 RECORD("02", ",\"machine_rates\":[1]"));

    for (size_t i = 0; i < MACHINE_RATE_COUNT; i++)
        assert_int_equal(!isnan(machine_rate_at(&rates, i)->value),
                         i == MACHINE_RATE_INDEX(subnormal_add));
}

TEST(what_is_put_is_read_back)
{
    struct machine_rates rates = *machine_rates_missing();
    json_object *record = json_object_new_object();

    for (size_t i = 1; i < MACHINE_RATE_COUNT; i++)
        machine_rate_at(&rates, i)->value = 1e-10 * (double)i;
    text_copy(rates.shuffle.doubt, DOUBT_SIZE, "it rained");
    stored_rates_put(record, &rates);
    struct machine_rates read = load(json_as_line(record));
    json_object_put(record);
    assert_true(isnan(read.cycle.value));
    for (size_t i = 1; i < MACHINE_RATE_COUNT; i++) {
        assert_near(machine_rate_at(&read, i)->value, 1e-10 * (double)i);
        assert_string_equal(machine_rate_at(&read, i)->doubt, machine_rate_at(&rates, i)->doubt);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_rate_has_a_name_of_its_own),
        cmocka_unit_test(an_older_file_has_only_missing_rates),
        cmocka_unit_test(the_newest_sound_value_counts),
        cmocka_unit_test(a_value_that_is_no_time_is_missing),
        cmocka_unit_test(what_is_put_is_read_back),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
