#include "preload/sender/sender.h"

#include <fcntl.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "common/base/clock.h"
#include "common/base/library.h"
#include "common/wire/pace.h"
#include "preload/futex.h"
#include "preload/host/own_threads.h"
#include "preload/ledger_writer.h"
#include "preload/regions/threads.h"
#include "preload/regions/whole_threads.h"
#include "preload/sender/connection.h"
#include "preload/sender/spooler.h"

#define PROGRESS_PERIOD_NS (PACE_FASTEST_MS * NS_PER_MS)
#define START_WAIT_NS (2 * NS_PER_S)

/* With the fastest period, this keeps a spool file under a second behind. */
#define ACK_WAIT_NS (600 * NS_PER_MS)

/* How long an exit may wait for the collector, and for that and the spool file together. A ledger
 * on file loses nothing by giving up. */
#define LAST_ACK_WAIT_ON_FILE_NS (250 * NS_PER_MS)
#define LAST_ACK_WAIT_NS (PACE_LAST_ACK_MS * NS_PER_MS)
#define EXIT_WAIT_NS (2500 * NS_PER_MS)

/* A TCP connection that was cut off for long retries only every two minutes; a new one, at once. */
enum { FAILURES_BEFORE_REDIAL = 8 };

enum phase { ABSENT, STARTING, RUNNING, STOPPING, STOPPED };

static struct sender_state {
    _Atomic uint32_t phase, wakeups; /* futexes */
    _Atomic unsigned thread_count;
    pthread_t thread;
    _Atomic uint64_t stop_ns; /* when it was asked to stop */
    const struct route *route;
    const char *endpoints; /* NULL: it does not connect */
    uint64_t period_ns, next_progress_ns;
} sender;

/* libzmq aborts the process when someone closes its descriptors, so this thread and those that it
 * starts get a table of their own. It holds none of the program's, or pipes would stay open. */
static bool take_own_descriptor_table(void)
{
    enum { CLOSE_RANGE = 436, UNSHARE_FIRST = 2 }; /* for headers older than Linux 5.9 */

    if (syscall(CLOSE_RANGE, 0, ~0U, UNSHARE_FIRST) != 0) {
        if (unshare(CLONE_FILES) != 0)
            return false;
        for (int fd = 0, limit = getdtablesize(); fd < limit && fd < 65536; fd++)
            close(fd);
    }
    for (int stream = STDIN_FILENO; stream <= STDERR_FILENO; stream++)
        open("/dev/null", O_RDWR | O_CLOEXEC);
    return true;
}

static void keep_ledger_current(void)
{
    bool is_due = monotonic_ns() >= sender.next_progress_ns;

    whole_threads_serve(is_due ? WHOLE_READ : WHOLE_OPEN_AND_CLOSE);
    if (is_due) {
        threads_record_progress();
        sender.next_progress_ns = monotonic_ns() + PROGRESS_PERIOD_NS;
    }
}

/* An exit interrupts the wait for an ordinary snapshot, since the last one repeats it. */
static bool keeps_waiting(uint64_t waited_ns)
{
    keep_ledger_current();
    return sender.phase == RUNNING && waited_ns < MAX(ACK_WAIT_NS, sender.period_ns);
}

static bool keeps_waiting_at_exit(uint64_t waited_ns)
{
    (void)waited_ns;
    return monotonic_ns() <
           sender.stop_ns + (ledger_is_on_file() ? LAST_ACK_WAIT_ON_FILE_NS : LAST_ACK_WAIT_NS);
}

static bool deliver(struct connection *connection, struct ledger_reader *reader,
                    enum process_state state)
{
    if (!connection->context)
        return false;
    bool delivered = ledger_send_changes(reader, state, connection_send, connection);
    if (connection->was_forgotten) {
        connection->was_forgotten = false;
        ledger_reader_start_over(reader);
        delivered = ledger_send_changes(reader, state, connection_send, connection);
    }
    if (connection->period_ms)
        sender.period_ns = MIN(connection->period_ms, PACE_SLOWEST_MS) * NS_PER_MS;
    return delivered;
}

static void report_until_stopped(struct connection *connection, struct ledger_reader *reader,
                                 struct spooler *spooler)
{
    const struct process_info *process = &reader->ledger->process;
    uint64_t next_report_ns =
        monotonic_ns() + pace_first_delay_ms(process->rank, process->world_size) * NS_PER_MS;
    unsigned failures = 0;

    for (uint32_t wakeups = sender.wakeups; sender.phase == RUNNING; wakeups = sender.wakeups) {
        keep_ledger_current();
        if (monotonic_ns() >= next_report_ns) {
            failures = deliver(connection, reader, PROCESS_RUNNING) ? 0 : failures + 1;
            if (!failures)
                spooler_discard(spooler);
            else if (!ledger_is_on_file() && sender.phase == RUNNING)
                spooler_save(spooler, reader, PROCESS_RUNNING);
            if (sender.period_ns >= PACE_HANG_UP_MS * NS_PER_MS ||
                (failures && failures % FAILURES_BEFORE_REDIAL == 0))
                connection_hang_up(connection);
            uint64_t now_ns = monotonic_ns();
            /* With no collector to wait for, the file system gets the same rest. */
            next_report_ns = now_ns + sender.period_ns + (connection->context ? 0 : ACK_WAIT_NS);
            sender.next_progress_ns = MIN(sender.next_progress_ns, next_report_ns);
        }
        futex_wait_while(&sender.wakeups, wakeups, MIN(next_report_ns, sender.next_progress_ns));
    }
}

static void report_last(struct connection *connection, struct ledger_reader *reader,
                        struct spooler *spooler)
{
    enum process_state state = reader->ledger->exited ? PROCESS_EXITED : PROCESS_RUNNING;

    whole_threads_serve(WHOLE_FINISH);
    threads_record_progress();
    connection->keeps_waiting = keeps_waiting_at_exit;
    if (deliver(connection, reader, state))
        spooler_discard(spooler);
    else if (!ledger_was_collected())
        spooler_save(spooler, reader, state);
}

static void *run_sender(void *unused)
{
    struct introduction introduction;
    struct connection connection = { .introduction = &introduction,
                                     .keeps_waiting = keeps_waiting };
    struct spooler spooler = { .folder = sender.route->spool_dir, .introduction = &introduction };
    struct ledger_reader reader = { .ledger = ledger_header(), .readable = SIZE_MAX };

    (void)unused;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, NULL);
    pthread_setname_np(pthread_self(), "carm-sender");
    starts_own_threads = true;
    whole_threads_find_existing();
    /* Sharing the program's descriptors is a risk to it, taken only if nothing else gets the
     * results out. */
    bool may_open_files = take_own_descriptor_table() || !ledger_is_on_file();
    bool connected = sender.endpoints && may_open_files &&
                     connection_open(&connection, sender.endpoints, &sender.route->key);
    if (may_open_files)
        route_introduce(sender.route, &introduction);
    else
        spooler.folder = "";
    sender.thread_count = connected ? 1 + CONNECTION_THREADS : 1;
    sender.period_ns = pace_period_ms(reader.ledger->process.world_size, 0) * NS_PER_MS;
    whole_threads_serve(WHOLE_OPEN_AND_CLOSE);
    futex_set(&sender.phase, RUNNING);
    report_until_stopped(&connection, &reader, &spooler);
    report_last(&connection, &reader, &spooler);
    free(reader.delivered_versions);
    sender.thread_count = 0;
    connection_close(&connection);
    futex_set(&sender.phase, STOPPED);
    return NULL;
}

static bool limit_is_below(int resource, rlim_t amount)
{
    struct rlimit limit;

    return getrlimit(resource, &limit) == 0 && limit.rlim_cur < amount;
}

/* libzmq aborts the process when it runs out of descriptors or memory. */
static bool connecting_is_risky(void)
{
    return limit_is_below(RLIMIT_NOFILE, 16) ||
           (ledger_is_on_file() && limit_is_below(RLIMIT_AS, 512 << 20));
}

bool sender_start(const struct route *route)
{
    const char *endpoints = route_endpoints(route, ledger_header()->process.host);

    /* ThreadSanitizer would report our threads, and dies if a forked child starts one. */
    if (ledger_is_on_file() && library_symbol(RTLD_DEFAULT, "__tsan_init"))
        return false;
    sender.phase = STARTING;
    sender.route = route;
    sender.endpoints =
        *endpoints && !connecting_is_risky() && connection_load_library() ? endpoints : NULL;
    if (!own_thread_start(&sender.thread, run_sender)) {
        sender.phase = ABSENT;
        return false;
    }
    /* Setting up takes locks of the loader, stdio and libzmq. A fork meanwhile would leave them
     * held for good in the child. */
    futex_wait_while(&sender.phase, STARTING, monotonic_ns() + START_WAIT_NS);
    return true;
}

void sender_stop(void)
{
    uint32_t running = RUNNING;

    if (sender.phase != RUNNING)
        return;
    sender.stop_ns = monotonic_ns();
    if (!atomic_compare_exchange_strong(&sender.phase, &running, STOPPING))
        return;
    sender_wake();
    futex_wait_while(&sender.phase, STOPPING, sender.stop_ns + EXIT_WAIT_NS);
}

void sender_wake(void)
{
    sender.wakeups++;
    futex_wake(&sender.wakeups);
}

unsigned sender_thread_count(void)
{
    return sender.thread_count;
}

bool sender_thread(pthread_t *thread)
{
    *thread = sender.thread;
    return sender.phase == RUNNING;
}

void sender_forget_parent(void)
{
    sender = (struct sender_state){ 0 };
}
