#include "preload/sender/sender.h"

#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "common/base/clock.h"
#include "common/base/library.h"
#include "common/ledger/reader.h"
#include "preload/futex.h"
#include "preload/ledger_writer.h"
#include "preload/regions/threads.h"
#include "preload/regions/whole_threads.h"
#include "preload/sender/connection.h"

#define PERIOD_NS (250 * NS_PER_MS)
#define START_WAIT_NS (2 * NS_PER_S)

/* How long an exit may wait for the collector. A ledger on file loses nothing by giving up. */
#define EXIT_WAIT_ON_FILE_NS (250 * NS_PER_MS)
#define EXIT_WAIT_NS (2500 * NS_PER_MS)

enum phase { ABSENT, STARTING, RUNNING, STOPPING, STOPPED };

static struct sender_state {
    _Atomic uint32_t phase, wakeups; /* futexes */
    _Atomic unsigned thread_count;
    pthread_t thread;
    clockid_t cpu_clock;
    _Atomic uint64_t cpu_ns; /* as last read */
    const char *endpoint;    /* NULL: the thread only keeps the ledger's open regions up to date */
} sender;

THREAD_LOCAL bool starts_background_threads;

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

static void report_until_stopped(struct connection *connection)
{
    struct ledger_reader reader = { .ledger = ledger_header(), .readable = SIZE_MAX };
    uint64_t next_report_ns = 0;

    for (bool is_last = false; !is_last;) {
        uint32_t wakeups = sender.wakeups;

        is_last = sender.phase != RUNNING;
        bool is_due = is_last || monotonic_ns() >= next_report_ns;
        whole_threads_serve(is_last ? WHOLE_FINISH : is_due ? WHOLE_READ : WHOLE_OPEN_AND_CLOSE);
        if (is_due) {
            threads_record_progress();
            enum process_state state =
                is_last && reader.ledger->exited ? PROCESS_EXITED : PROCESS_RUNNING;
            if (connection)
                ledger_send_changes(&reader, state, connection_send, connection);
            next_report_ns = monotonic_ns() + PERIOD_NS;
        }
        if (!is_last)
            futex_wait_while(&sender.wakeups, wakeups, next_report_ns);
    }
    free(reader.delivered_versions);
}

static void *run_sender(void *unused)
{
    struct connection connection = { 0 };

    (void)unused;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, NULL);
    pthread_setname_np(pthread_self(), "carm-sender");
    starts_background_threads = true;
    whole_threads_find_existing();
    /* Sharing the program's descriptors is a risk to it, taken only if nothing else gets the
     * results out. */
    bool connected = sender.endpoint && (take_own_descriptor_table() || !ledger_is_on_file()) &&
                     connection_open(&connection, sender.endpoint);
    sender.thread_count = connected ? 1 + CONNECTION_THREADS : 1;
    whole_threads_serve(WHOLE_OPEN_AND_CLOSE);
    futex_set(&sender.phase, RUNNING);
    report_until_stopped(connected ? &connection : NULL);
    sender.thread_count = 0;
    connection_close(&connection);
    futex_set(&sender.phase, STOPPED);
    return NULL;
}

bool start_background_thread(pthread_t *thread, void *(*body)(void *))
{
    sigset_t all, previous;

    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &previous);
    starts_background_threads = true;
    bool started = pthread_create(thread, NULL, body, NULL) == 0;
    starts_background_threads = false;
    pthread_sigmask(SIG_SETMASK, &previous, NULL);
    return started;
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

bool sender_start(const char *endpoint)
{
    /* ThreadSanitizer would report our threads, and dies if a forked child starts one. */
    if (ledger_is_on_file() && library_symbol(RTLD_DEFAULT, "__tsan_init"))
        return false;
    sender.phase = STARTING;
    sender.endpoint =
        *endpoint && !connecting_is_risky() && connection_load_library() ? endpoint : NULL;
    if (!start_background_thread(&sender.thread, run_sender)) {
        sender.phase = ABSENT;
        return false;
    }
    pthread_getcpuclockid(sender.thread, &sender.cpu_clock);
    /* Setting up takes locks of the loader, stdio and libzmq. A fork meanwhile would leave them
     * held for good in the child. */
    futex_wait_while(&sender.phase, STARTING, monotonic_ns() + START_WAIT_NS);
    return true;
}

void sender_stop(void)
{
    uint32_t running = RUNNING;

    if (!atomic_compare_exchange_strong(&sender.phase, &running, STOPPING))
        return;
    sender_wake();
    futex_wait_while(&sender.phase, STOPPING,
                     monotonic_ns() + (ledger_is_on_file() ? EXIT_WAIT_ON_FILE_NS : EXIT_WAIT_NS));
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

uint64_t sender_cpu_ns(void)
{
    if (sender.phase == RUNNING && sender.cpu_clock)
        sender.cpu_ns = clock_ns(sender.cpu_clock);
    return sender.cpu_ns;
}

void sender_forget_parent(void)
{
    sender = (struct sender_state){ 0 };
}
