/* The parts of the trace reader that the command line does not show. */
#include "test/unit/unit.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "common/paraver/read/digits.h"
#include "common/paraver/read/trace_file.h"

TEST(digits_read_as_strtoull_reads_them)
{
    const char digits[] = "9081726354453627189";

    for (size_t length = 1; length < sizeof(digits); length++) {
        for (int next = 0; next < 256; next++) {
            char text[40] = "";
            const char *at = text;
            char *end;
            uint64_t number = 0;

            memcpy(text, digits, length);
            text[length] = (char)next;
            assert_true(prv_take_number(&at, &number));
            assert_int_equal(number, strtoull(text, &end, 10));
            assert_ptr_equal(at, end);
        }
    }
}

struct watcher {
    double share;
    unsigned calls, cancelling_call;
};

static int watch(double share, void *context)
{
    struct watcher *watcher = context;

    assert_true(share > watcher->share && share <= 1);
    watcher->share = share;
    return ++watcher->calls == watcher->cancelling_call ? -ECANCELED : 0;
}

TEST(a_long_load_reports_progress_and_can_be_cancelled)
{
    enum { LINES = 200000 };
    char folder[] = "/tmp/carm-test-XXXXXX";
    struct watcher watcher = { 0 };
    struct prv_load_options options = { .progress = watch, .context = &watcher };
    struct prv_messages messages = { 0 };
    struct prv_trace *trace;

    assert_true(mkdtemp(folder) && chdir(folder) == 0);
    FILE *file = fopen("t.prv", "w");
    fprintf(file, "#Paraver ():%d:0:1:1(1:1)\n", LINES);
    for (int time = 1; time <= LINES; time++)
        fprintf(file, "2:0:1:1:1:%d:42000102:%d:42000060:1\n", time, time);
    assert_int_equal(fclose(file) | fclose(fopen("t.pcf", "w")), 0);

    assert_int_equal(prv_trace_load("t.prv", &options, &trace, &messages), 0);
    assert_near(trace->total_flops, LINES * (LINES + 1.0) / 2);
    assert_true(watcher.calls > 2 && watcher.share > 0.8);
    prv_trace_free(trace);

    watcher = (struct watcher){ .cancelling_call = 2 };
    assert_int_equal(prv_trace_load("t.prv", &options, &trace, &messages), -ECANCELED);
    assert_null(trace);
    assert_int_equal(watcher.calls, 2);
    assert_int_equal(unlink("t.prv") | unlink("t.pcf") | rmdir(folder), 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(digits_read_as_strtoull_reads_them),
        cmocka_unit_test(a_long_load_reports_progress_and_can_be_cancelled),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
