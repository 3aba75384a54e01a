/* The queries of a dashboard, on traces that are built in memory. */
#include "test/unit/unit.h"

#include <stdlib.h>
#include <string.h>

#include "common/paraver/query/json.h"
#include "common/paraver/read/trace_file.h"
#include "common/paraver/read/window_file.h"

#ifndef FIXTURES
#define FIXTURES "test/fixtures/paraver"
#endif

enum { THREADS = 4, EACH = 5000, BURSTS = THREADS * EACH, BURST_NS = 200000 };

static struct prv_burst bursts[BURSTS];
static struct prv_thread threads[THREADS];
static struct prv_trace trace;
static struct prv_index *bursts_index;
static struct prv_filter filter;

/* A second of equal bursts on each thread, spread over 1 to 2 FLOP/byte and 1 to 2 GFLOP/s. */
static int fill_cloud(void **state)
{
    (void)state;
    for (uint32_t id = 0; id < BURSTS; id++) {
        uint64_t start_ns = (uint64_t)(id % EACH) * BURST_NS;
        double flops = BURST_NS * (1 + (id % 101) / 100.0);

        bursts[id] = (struct prv_burst){ .start_ns = start_ns,
                                         .end_ns = start_ns + BURST_NS,
                                         .flops = flops,
                                         .bytes = flops / (1 + (id % 103) / 102.0),
                                         .load_share = NAN };
    }
    for (uint32_t t = 0; t < THREADS; t++)
        threads[t] =
            (struct prv_thread){ { 1, t + 1, 1 }, t, NULL, &bursts[t * EACH], EACH, t * EACH };
    trace = (struct prv_trace){ .end_ns = (uint64_t)EACH * BURST_NS,
                                .threads = threads,
                                .thread_count = THREADS,
                                .burst_count = BURSTS };
    return 0;
}

static void open_view(const struct prv_window *window)
{
    bursts_index = prv_index_new(&trace, window);
    assert_non_null(bursts_index);
    filter = prv_filter_default(bursts_index, false);
}

static int close_view(void **state)
{
    (void)state;
    prv_index_free(bursts_index);
    return 0;
}

/* Checks that the markers stand for `selected` bursts. Returns the count of the marker at `id`, or
 * 0.
 */
static uint32_t bin(size_t limit, uint32_t selected, uint32_t id)
{
    struct prv_markers markers;
    uint32_t sum = 0, found = 0;

    assert_int_equal(prv_index_markers(bursts_index, &filter, limit, &markers), 0);
    for (size_t i = 0; i < markers.count; i++) {
        sum += markers.items[i].count;
        found += markers.items[i].burst == id ? markers.items[i].count : 0;
    }
    assert_int_equal(markers.selected, selected);
    assert_int_equal(sum, selected);
    assert_in_range(markers.count, selected <= limit ? selected : 1, limit);
    free(markers.items);
    return found;
}

static void assert_json(json_object *object, const char *pointer, const char *expected)
{
    json_object *parsed = json_tokener_parse(json_as_line(object)), *part = NULL;

    json_pointer_get(parsed, pointer, &part);
    assert_string_equal(json_as_line(part) ?: "absent", expected);
    json_object_put(parsed);
    json_object_put(object);
}

TEST(lone_bursts_keep_their_markers)
{
    /* The last lies at no extreme, and is the shortest of all. */
    bursts[7].flops = bursts[7].bytes = 1000.0 * BURST_NS;
    bursts[8].bytes = bursts[8].flops / 1000;
    bursts[BURSTS - 1].end_ns -= BURST_NS / 2;
    bursts[BURSTS - 1].flops = 15.0 * BURST_NS;
    bursts[BURSTS - 1].bytes = 0.5 * BURST_NS;
    open_view(NULL);
    assert_int_equal(bin(100, BURSTS, 7), 1);
    assert_int_equal(bin(100, BURSTS, 8), 1);
    assert_int_equal(bin(100, BURSTS, BURSTS - 1), 1);
}

TEST(the_longest_burst_stands_for_its_cell)
{
    bursts[EACH - 1].end_ns++;
    open_view(NULL);
    assert_int_equal(bin(1, BURSTS, EACH - 1), BURSTS);
}

TEST(few_bursts_are_not_binned)
{
    open_view(NULL);
    filter.from_ns = 10 * BURST_NS;
    filter.to_ns = 19 * BURST_NS;
    assert_int_equal(bin(40, 40, EACH + 19), 1);
    filter.first_thread = filter.last_thread = 2;
    assert_int_equal(bin(40, 10, 2 * EACH + 10), 1);
    filter.from_ns = filter.to_ns + BURST_NS;
    bin(40, 0, 0);
}

TEST(a_box_keeps_what_is_inside)
{
    open_view(NULL);
    /* Ids that are 50 modulo 101 and 51 modulo 103: 5201 and 15604. */
    filter.box = (struct prv_box){ 1.499, 1.501, 1.5, 1.5 };
    assert_int_equal(bin(10, 2, 15604), 1);
    filter.box = (struct prv_box){ 3, 4, 0, INFINITY };
    bin(10, 0, 0);
}

TEST(a_bound_is_exact_beyond_float_precision)
{
    bursts[EACH - 1].end_ns = bursts[EACH - 1].start_ns + 99999999;
    open_view(NULL);
    filter.min_duration_ns = 99999999;
    bin(10, 1, 0);
    filter.min_duration_ns = 100000000;
    bin(10, 0, 0);
}

TEST(a_timeline_cell_shows_the_burst_that_fills_most_of_it)
{
    struct prv_timeline timeline = { .from_ns = 150000, .to_ns = 750000, .columns = 3, .rows = 9 };

    bursts[EACH + 2].flops = 0;
    bursts[EACH + 3].bytes = NAN;
    open_view(NULL);
    assert_int_equal(prv_index_timeline(bursts_index, &filter, &timeline), 0);
    assert_int_equal(timeline.rows, THREADS);
    /* Each column has a quarter of one burst and three quarters of the next. */
    const uint32_t expected[] = { 1, 2, 3, EACH + 1, EACH + 1, PRV_NO_BURST };
    assert_memory_equal(timeline.cells, expected, sizeof(expected));
    free(timeline.cells);
}

TEST(threads_share_rows_when_rows_are_few)
{
    struct prv_timeline shape = { .to_ns = UINT64_MAX, .columns = 2, .rows = 2 };

    bursts[3 * EACH + 3000].end_ns = bursts[3 * EACH + 3001].start_ns += 1000;
    open_view(NULL);
    filter.from_ns = 500000000;
    /* Only column 1 is in the time window. 10066329 is the grey of no data. */
    assert_json(prv_timeline_to_json(bursts_index, &filter, PRV_COLOR_ISA, shape), "/rows/1",
                "{\"thread\":\"1.3.1\",\"first_thread\":2,\"last_thread\":3,"
                "\"runs\":[1,1,10066329,18000]}");
    filter.min_intensity = 5;
    assert_json(prv_timeline_to_json(bursts_index, &filter, PRV_COLOR_ISA, shape), "/rows/0/runs",
                "[]");
}

TEST(colours_follow_age_accesses_and_isa)
{
    bursts[0].load_share = 0;
    bursts[1].load_share = 0.5;
    bursts[2].load_share = 1;
    bursts[0].isa_shares[PRV_AVX512] = PRV_WHOLE_SHARE;
    bursts[1].isa_shares[PRV_SCALAR] = bursts[1].isa_shares[PRV_SSE] = PRV_WHOLE_SHARE / 2;
    open_view(NULL);
    assert_int_equal(prv_burst_color(bursts_index, PRV_COLOR_AGE, EACH), 0xc6dbef);
    assert_int_equal(prv_burst_color(bursts_index, PRV_COLOR_AGE, EACH - 1), 0x08306b);
    assert_int_equal(prv_burst_color(bursts_index, PRV_COLOR_ISA, 0), 0xd73027);
    assert_int_equal(prv_burst_color(bursts_index, PRV_COLOR_ISA, 1),
                     0x8f7b61); /* 1f77b4 and ff7f0e */

    struct prv_color_key key;
    prv_color_key_make(bursts_index, PRV_COLOR_LOAD_STORE, &key);
    for (uint32_t id = 0; id < 3; id++)
        assert_int_equal(prv_burst_color(bursts_index, PRV_COLOR_LOAD_STORE, id),
                         key.entries[id].color);
    assert_true(key.entries[0].color >> 16 > 200 && (key.entries[2].color & 0xff) > 200);
    assert_int_equal(prv_burst_color(bursts_index, PRV_COLOR_LOAD_STORE, 3), 0x999999);

    prv_color_key_make(bursts_index, PRV_COLOR_THREAD, &key);
    assert_string_equal(key.entries[3].label, "1.4.1");
    for (uint32_t t = 0; t < THREADS; t++) {
        assert_int_equal(prv_burst_color(bursts_index, PRV_COLOR_THREAD, t * EACH + 9),
                         key.entries[t].color);
        assert_int_not_equal(key.entries[t].color, key.entries[(t + 1) % THREADS].color);
    }
}

TEST(a_window_colours_by_code_or_on_a_scale)
{
    static double values[BURSTS] = { 2, 6, 10, NAN };
    struct prv_legend_entry entry = { 2, 6, "solve", 0x123456 };
    struct prv_window window = {
        .minimum = 2, .maximum = 10, .from_ns = 5, .to_ns = 9, .values = values
    };

    open_view(&window);
    const uint32_t on_scale[] = { 0x00ff00, 0x008080, 0x0000ff, 0x999999, 0x999999 };
    for (uint32_t id = 0; id < 5; id++)
        assert_int_equal(prv_burst_color(bursts_index, PRV_COLOR_PARAVER, id), on_scale[id]);
    filter.only_painted = true;
    bin(10, 3, 0);
    assert_int_equal(prv_filter_default(bursts_index, true).from_ns, 5);
    assert_int_equal(prv_filter_default(bursts_index, true).to_ns, 9);
    prv_index_free(bursts_index);

    window.has_codes = true;
    window.legend = (struct prv_legend){ &entry, 1 };
    open_view(&window);
    bin(10, 2, 0);
    assert_json(prv_plot_to_json(bursts_index, &filter, PRV_COLOR_PARAVER, 10), "/marks/1/color",
                "\"#123456\"");
    assert_json(prv_plot_to_json(bursts_index, &filter, PRV_COLOR_PARAVER, 10), "/legend/entries",
                "[{\"label\":\"solve\",\"color\":\"#123456\"}]");
}

/* The fixture's fourth burst, which test/e2e/paraver.bash works out. */
TEST(a_tooltip_has_the_values_of_the_files)
{
    const char *expected[][2] = {
        { "/thread", "\"1.2.2\"" },
        { "/thread_name", "\"worker\"" },
        { "/window_value", "3.0" },
        { "/window_label", "\"solve, \\\"inner\\\"\"" },
        { "/intensity", "0.25" },
        { "/gflops", "5.0" },
        { "/gb_per_s", "20.0" },
        { "/duration_s", "0.002" },
        { "/flops", "10000000.0" },
        { "/bytes", "40000000.0" },
        { "/load_percent", "0.0" },
        { "/store_percent", "100.0" },
        { "/isa_percent", "{\"Scalar\":20.0,\"AVX2\":80.0}" },
        { NULL },
    };
    struct prv_messages messages = { 0 };
    struct prv_trace *loaded;
    struct prv_window *window;

    assert_int_equal(
        prv_trace_load(FIXTURES "/solver.prv", &(struct prv_load_options){ 0 }, &loaded, &messages),
        0);
    assert_int_equal(prv_window_load(FIXTURES "/phases.csv", loaded, &window, &messages), 0);
    bursts_index = prv_index_new(loaded, window);
    for (size_t i = 0; expected[i][0]; i++)
        assert_json(prv_burst_to_json(bursts_index, 3), expected[i][0], expected[i][1]);
    assert_json(prv_burst_to_json(bursts_index, 5), "/intensity", "absent");
    assert_null(prv_burst_to_json(bursts_index, 6));
    prv_window_free(window);
    prv_trace_free(loaded);
}

#define VIEW_TEST(name) cmocka_unit_test_setup_teardown(name, fill_cloud, close_view)

int main(void)
{
    const struct CMUnitTest tests[] = {
        VIEW_TEST(lone_bursts_keep_their_markers),
        VIEW_TEST(the_longest_burst_stands_for_its_cell),
        VIEW_TEST(few_bursts_are_not_binned),
        VIEW_TEST(a_box_keeps_what_is_inside),
        VIEW_TEST(a_bound_is_exact_beyond_float_precision),
        VIEW_TEST(a_timeline_cell_shows_the_burst_that_fills_most_of_it),
        VIEW_TEST(threads_share_rows_when_rows_are_few),
        VIEW_TEST(colours_follow_age_accesses_and_isa),
        VIEW_TEST(a_window_colours_by_code_or_on_a_scale),
        VIEW_TEST(a_tooltip_has_the_values_of_the_files),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
