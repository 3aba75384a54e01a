#include <errno.h>
#include <string.h>

#include "common/ledger/reader.h"
#include "test/unit/unit.h"

enum { ENTRY_SIZE = 1024, LEDGER_SIZE = LEDGER_FIRST_ENTRY + 3 * ENTRY_SIZE };

static _Alignas(LEDGER_ALIGNMENT) char memory[LEDGER_SIZE];
static struct mapped_ledger mapped;
static struct ledger_versions versions;
static struct ledger_batch batch;
static struct ledger_thread *thread;
static struct ledger_row *rows[2];

/* What the collector got. */
static struct {
    bool is_listening;
    size_t row_count;
    struct row first_row;
} collector;

static int collect(struct snapshot *snapshot, void *unused)
{
    (void)unused;
    collector.row_count = snapshot->row_count;
    collector.first_row = snapshot->row_count ? snapshot->rows[0] : (struct row){ 0 };
    return collector.is_listening ? 0 : -ENOTCONN;
}

static size_t rows_sent(void)
{
    assert_int_equal(ledger_send(&mapped, &versions, &batch, collect, NULL),
                     collector.is_listening ? 0 : -ENOTCONN);
    if (collector.is_listening)
        ledger_versions_confirm(&versions);
    return collector.row_count;
}

static int make_ledger(void **state)
{
    struct ledger_header *header = memset(memory, 0, sizeof(memory));

    (void)state;
    header->used = LEDGER_SIZE;
    header->epoch_offset_ns = 1000;
    thread = (struct ledger_thread *)(memory + LEDGER_FIRST_ENTRY);
    thread->entry = (struct ledger_entry){ ENTRY_SIZE, LEDGER_THREAD, 0 };
    for (size_t i = 0; i < 2; i++) {
        rows[i] = (struct ledger_row *)(memory + LEDGER_FIRST_ENTRY + (i + 1) * ENTRY_SIZE);
        rows[i]->entry = (struct ledger_entry){ ENTRY_SIZE, LEDGER_ROW, 2 };
        rows[i]->thread_offset = LEDGER_FIRST_ENTRY;
        rows[i]->calls = 1;
        rows[i]->name[0] = (char)('a' + i);
    }
    ledger_versions_forget(&versions);
    mapped = (struct mapped_ledger){ .header = header, .readable = LEDGER_SIZE };
    collector.is_listening = true;
    return 0;
}

TEST(only_changed_rows_are_sent_again)
{
    assert_int_equal(rows_sent(), 2);
    assert_int_equal(rows_sent(), 0);
    ledger_entry_begin_change(&rows[1]->entry);
    ledger_entry_end_change(&rows[1]->entry);
    assert_int_equal(rows_sent(), 1);
    assert_string_equal(collector.first_row.name, "b");
}

TEST(the_next_snapshot_repairs_a_lost_one)
{
    collector.is_listening = false;
    assert_int_equal(rows_sent(), 2);
    collector.is_listening = true;
    assert_int_equal(rows_sent(), 2);
}

TEST(an_open_row_has_the_progress_of_its_thread)
{
    rows[0]->open = true;
    rows[0]->totals = (struct reading){ .time_ns = 7, .events = { 70 } };
    rows[0]->start = (struct reading){ .time_ns = 100, .events = { 1000, 50 } };
    thread->latest = (struct reading){ .time_ns = 90, .events = { 900 } };
    rows_sent();
    assert_int_equal(collector.first_row.totals.time_ns, 7);

    /* The second event lags behind the start, as a look from another thread can. */
    thread->latest = (struct reading){ .time_ns = 130, .events = { 1300, 40 } };
    thread->latest_ns = 135;
    assert_int_equal(rows_sent(), 1);
    assert_int_equal(collector.first_row.totals.time_ns, 37);
    assert_int_equal(collector.first_row.totals.events[0], 370);
    assert_int_equal(collector.first_row.totals.events[1], 0);
    assert_int_equal(collector.first_row.last_ns, 1135);
}

TEST(an_open_row_of_a_silent_thread_gains_time_off_the_cpu)
{
    rows[0]->open = true;
    rows[0]->last_ns = 1000000000;
    mapped.header->seen_alive_ns = 4000000000;
    thread->has_timer = true;
    rows_sent();
    assert_int_equal(collector.first_row.totals.time_ns, 3000000000);
    assert_int_equal(collector.first_row.totals.off_cpu_ns, 3000000000);

    /* Without a timer it may as well have been working. */
    thread->has_timer = false;
    rows_sent();
    assert_int_equal(collector.first_row.totals.off_cpu_ns, 0);
    assert_int_equal(collector.first_row.totals.uncounted_ns, 3000000000);
}

TEST(a_row_that_a_crash_tore_is_incomplete)
{
    ledger_entry_begin_change(&rows[0]->entry);
    mapped.state = PROCESS_VANISHED;
    rows_sent();
    assert_true(collector.first_row.incomplete);
}

TEST(a_scribbled_ledger_is_read_only_as_far_as_it_makes_sense)
{
    collector.is_listening = false;
    ((struct ledger_header *)memory)->used = UINT64_MAX;
    assert_int_equal(rows_sent(), 2);
    rows[0]->thread_offset = UINT32_MAX - 63;
    assert_int_equal(rows_sent(), 1);
    memset(rows[1]->name, 'x', ENTRY_SIZE - offsetof(struct ledger_row, name));
    assert_int_equal(rows_sent(), 0);
    thread->entry.size = 0;
    assert_int_equal(rows_sent(), 0);
}

#define LEDGER_TEST(name) cmocka_unit_test_setup(name, make_ledger)

int main(void)
{
    const struct CMUnitTest tests[] = {
        LEDGER_TEST(only_changed_rows_are_sent_again),
        LEDGER_TEST(the_next_snapshot_repairs_a_lost_one),
        LEDGER_TEST(an_open_row_has_the_progress_of_its_thread),
        LEDGER_TEST(an_open_row_of_a_silent_thread_gains_time_off_the_cpu),
        LEDGER_TEST(a_row_that_a_crash_tore_is_incomplete),
        LEDGER_TEST(a_scribbled_ledger_is_read_only_as_far_as_it_makes_sense),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
