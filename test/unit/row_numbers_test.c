#include "common/store/row_numbers.h"

#include <stdio.h>
#include <string.h>

#include "test/unit/unit.h"

#define TEXTS "{\"type\":\"row\",\"region\":\"a,\\\"pass\\\":1\""
#define VERSION_1                                                                                  \
    ",\"pass\":1,\"rank\":2,\"thread\":3,\"thread_serial\":4,\"kind\":\"code\",\"busy_cores\":5,"  \
    "\"outermost\":true,\"incomplete\":false,\"calls\":6,\"first_ns\":7,\"last_ns\":8,"            \
    "\"time_ns\":9,\"uncounted_ns\":10,\"scaled_ns\":11,\"overhead_ps\":12"
#define BEFORE_COUNTS                                                                              \
    VERSION_1 ",\"off_cpu_ns\":13,\"kernel_ns\":14,\"waiting_ns\":15,\"id\":16,\"parent\":17,"     \
              "\"cpus\":[0,7,8],\"cores\":[0,3,4],\"counts\":"
#define NUMBERS BEFORE_COUNTS "[0,18446744073709551615]}"

static const char line[] = TEXTS NUMBERS;

static const char *parse(const char *text, struct row_numbers *numbers)
{
    return row_numbers_parse(text, text + strlen(text), numbers);
}

static void assert_are_the_lines(const struct row_numbers *numbers)
{
    const struct row *row = &numbers->row;
    const uint64_t from_one[] = {
        numbers->pass,
        numbers->rank,
        numbers->thread,
        row->thread.serial,
        row->busy_cores,
        row->calls,
        row->first_ns,
        row->last_ns,
        row->totals.time_ns,
        row->totals.uncounted_ns,
        row->totals.scaled_ns,
        row->totals.overhead_ps,
        row->totals.off_cpu_ns,
        row->totals.kernel_ns,
        row->totals.waiting_ns,
        row->id,
        row->parent,
    };

    for (size_t i = 0; i < 17; i++)
        assert_int_equal(from_one[i], i + 1);
    assert_true(row->kind == ROW_CODE && row->outermost && !row->incomplete);
    assert_int_equal(numbers->event_count, 2);
    assert_true(row->totals.events[0] == 0 && row->totals.events[1] == UINT64_MAX);
}

TEST(both_readers_and_the_writer_agree_with_the_line)
{
    json_object *object = json_tokener_parse(line);
    struct row_numbers numbers;
    char text[ROW_NUMBERS_SIZE];

    assert_int_equal(row_numbers_from_json(object, &numbers), 0);
    assert_are_the_lines(&numbers);
    assert_ptr_equal(parse(line, &numbers), line + strlen(TEXTS));
    assert_are_the_lines(&numbers);
    row_numbers_format(&numbers, text);
    assert_string_equal(text, NUMBERS);
    json_object_put(object);
}

TEST(a_line_of_version_1_needs_no_json_parser)
{
    struct row_numbers numbers;

    assert_non_null(parse(TEXTS VERSION_1 ",\"counts\":[13]}", &numbers));
    assert_true(numbers.row.totals.overhead_ps == 12 && numbers.row.totals.events[0] == 13);
    assert_true(numbers.row.id == 0 && numbers.row.totals.off_cpu_ns == 0);
}

TEST(any_other_ending_is_left_to_the_json_parser)
{
    const char *const endings[] = {
        "[18446744073709551616]}",
        "[100000000000000000000]}",
        "[1.5]}",
        "[1e3]}",
        "[-1]}",
        "[1,]}",
        "[1, 2]}",
        "[1]}x",
        "[1],\"more\":1}",
    };
    struct row_numbers numbers;
    char text[1024];

    assert_non_null(parse(TEXTS BEFORE_COUNTS "[]}", &numbers));
    for (size_t i = 0; i < sizeof(endings) / sizeof(*endings); i++) {
        snprintf(text, sizeof(text), TEXTS BEFORE_COUNTS "%s", endings[i]);
        assert_null(parse(text, &numbers));
    }
    char *end = stpcpy(text, TEXTS BEFORE_COUNTS "[1");
    for (size_t i = 0; i < EVENT_MAX; i++)
        end = stpcpy(end, ",1");
    stpcpy(end, "]}");
    assert_null(parse(text, &numbers));
    for (size_t length = 0; length < strlen(line); length++)
        assert_null(row_numbers_parse(line, line + length, &numbers));
}

TEST(the_longest_numbers_fit)
{
    struct row_numbers numbers;
    char text[2 * ROW_NUMBERS_SIZE];

    memset(&numbers, 0xff, sizeof(numbers));
    numbers.row.kind = ROW_INTERVAL;
    numbers.row.outermost = numbers.row.incomplete = false;
    numbers.event_count = EVENT_MAX;
    assert_true(row_numbers_format(&numbers, text) < text + ROW_NUMBERS_SIZE);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(both_readers_and_the_writer_agree_with_the_line),
        cmocka_unit_test(a_line_of_version_1_needs_no_json_parser),
        cmocka_unit_test(any_other_ending_is_left_to_the_json_parser),
        cmocka_unit_test(the_longest_numbers_fit),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
