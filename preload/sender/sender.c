#include "preload/sender/sender.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/file.h>

#include "common/base/futex.h"
#include "common/base/random.h"
#include "common/wire/pace.h"
#include "preload/base/settings.h"
#include "preload/ledger/spool_file.h"
#include "preload/sender/connection.h"

#define LOOK_PERIOD_NS (PACE_FASTEST_MS * NS_PER_MS)
/* While a round is under way, or something is about to happen that nobody will announce. */
enum { CLOSE_WATCH_MS = 10 };

/* With a look's period and a checkpoint's, this keeps what a killed job loses under 2 s. */
#define SPOOL_AFTER_NS (1000 * NS_PER_MS)
/* The same once a process has ended, since a batch system may end the sender next. */
#define SPOOL_END_AFTER_NS (200 * NS_PER_MS)

/* How long a round may go without an acknowledgement before it is made again on a new connection:
 * one that was cut off for long retries only every two minutes. */
#define ROUND_SILENCE_NS (2 * NS_PER_S)
#define URGENT_ROUND_SILENCE_NS (500 * NS_PER_MS)

#define LAST_ACK_WAIT_NS (PACE_LAST_ACK_MS * NS_PER_MS)
#define SIGNAL_WAIT_NS (300 * NS_PER_MS) /* for a parent to say what killed a process */
#define GIVE_UP_NS (10 * NS_PER_S)       /* on totals that can be neither sent nor spooled */

/* carm profile reads its folder itself, so a short command needs no connection. A script's next
 * program needs no new sender. */
#define FIRST_ROUND_DELAY_NS (50 * NS_PER_MS)
#define LINGER_NS (2 * NS_PER_S)

/* Past this many ended processes, a spool file is left as it is and another is begun. */
enum { ENDS_PER_SPOOL_FILE_MAX = 256 };

volatile sig_atomic_t sender_got_sigterm;

/* Times are monotonic. */
static struct {
    struct watched *watched;
    struct machine machine;
    struct connection connection;
    bool is_prepared, is_connected, round_is_under_way, was_refused;
    uint64_t period_ns, next_round_ns, round_start_ns;
    uint64_t saved_ns;   /* all that the ledgers held then is confirmed or spooled */
    uint64_t spooled_ns; /* when that was last tried */
    uint64_t busy_ns;    /* when it last had a ledger, or new notes */
    size_t notes, notes_in_round, notes_confirmed, notes_spooled;
    struct spool_file spool;
} sender;

#define FOR_EACH(name)                                                                             \
    for (struct watched_ledger * (name) = sender.watched->ledgers;                                 \
         (name) && (name) < sender.watched->ledgers + sender.watched->count; (name)++)

static bool period_is_long(void)
{
    return sender.period_ns >= PACE_HANG_UP_MS * NS_PER_MS;
}

static bool has_unsaved_notes(void)
{
    return sender.notes > MAX(sender.notes_confirmed, sender.notes_spooled);
}

/* When the first process ended whose last totals are neither confirmed nor spooled; or UINT64_MAX.
 */
static uint64_t first_unsaved_end_ns(void)
{
    uint64_t first_ns = UINT64_MAX;

    FOR_EACH (ledger) {
        if (ledger->ended_ns && !ledger->end_is_confirmed && !ledger->end_is_spooled)
            first_ns = MIN(first_ns, ledger->ended_ns);
    }
    return first_ns;
}

/* In a large job only a host's last process troubles the collector with its end. */
static bool ends_go_to_collector(void)
{
    return sender.is_connected && !sender.was_refused &&
           (!period_is_long() || sender.watched->running == 0);
}

static bool round_is_urgent(void)
{
    if (!ends_go_to_collector())
        return false;
    FOR_EACH (ledger) {
        if (ledger->ended_ns && !ledger->end_is_confirmed && !is_handed_over(ledger))
            return true;
    }
    return has_unsaved_notes();
}

static void prepare(void)
{
    const struct watched *watched = sender.watched;
    const struct process_info *first =
        watched->count ? &watched->ledgers->mapped.header->process : NULL;

    sender.is_prepared = true;
    machine_detect("", &sender.machine);
    sender.is_connected = connection_open(&sender.connection) == 0;
    sender.period_ns = pace_period_ms(first ? first->world_size : 0, 0) * NS_PER_MS;
    sender.saved_ns = sender.next_round_ns = monotonic_ns();
    if (first)
        sender.next_round_ns += pace_first_delay_ms(first->rank, first->world_size) * NS_PER_MS;
}

/* `context` is the ledger, or NULL for the board. */
static int send_snapshot(struct snapshot *snapshot, void *context)
{
    const struct watched_ledger *ledger = context;
    struct run_request request =
        describe_run(ledger ? ledger->mapped.header : NULL, &sender.machine);
    struct snapshot introduced = *snapshot;

    if (!ledger || !ledger->is_introduced) {
        introduced.requests = &request;
        introduced.machines = &sender.machine;
        introduced.request_count = introduced.machine_count = 1;
    }
    return connection_send(&sender.connection, &introduced);
}

static void end_round(void)
{
    sender.round_is_under_way = false;
    sender.next_round_ns = monotonic_ns() + sender.period_ns;
    if (period_is_long())
        connection_disconnect(&sender.connection);
}

static void abandon_round(void)
{
    end_round();
    connection_disconnect(&sender.connection);
}

static void begin_round(void)
{
    struct ledger_batch *batch = &sender.spool.batch;
    bool is_queued = true;

    sender.round_is_under_way = true;
    sender.round_start_ns = monotonic_ns();
    connection_begin_round(&sender.connection);
    FOR_EACH (ledger) {
        ledger->is_in_round = true;
        ledger->end_is_in_round = ledger->ended_ns != 0;
        if (ledger_send(&ledger->mapped, &ledger->versions, batch, send_snapshot, ledger) != 0)
            is_queued = false;
    }
    struct snapshot notes = board_snapshot(sender.watched->board, settings.run_id, batch->notices);
    sender.notes_in_round = notes.notice_count;
    if (notes.notice_count != sender.notes_confirmed && send_snapshot(&notes, NULL) != 0)
        is_queued = false;
    if (!is_queued) {
        sender.was_refused = true;
        abandon_round();
    }
}

static void confirm_round(void)
{
    FOR_EACH (ledger) {
        if (!ledger->is_in_round)
            continue;
        ledger_versions_confirm(&ledger->versions);
        ledger->is_introduced = true;
        ledger->end_is_confirmed = ledger->end_is_in_round;
    }
    sender.notes_confirmed = sender.notes_in_round;
    sender.saved_ns = MAX(sender.saved_ns, sender.round_start_ns);
    if (sender.round_start_ns > sender.spooled_ns)
        spool_file_remove(&sender.spool);
}

static void start_over(void)
{
    FOR_EACH (ledger) {
        ledger_versions_forget(&ledger->versions);
        ledger->is_introduced = ledger->end_is_confirmed = false;
    }
    sender.notes_confirmed = 0;
}

static void follow_round(void)
{
    enum round_result result = connection_await(&sender.connection, CLOSE_WATCH_MS);
    uint64_t silence_ns = monotonic_ns() - sender.connection.heard_ns;

    if (sender.connection.period_ms)
        sender.period_ns = MIN(sender.connection.period_ms, PACE_SLOWEST_MS) * NS_PER_MS;
    if (result == ROUND_UNDER_WAY) {
        bool is_urgent = round_is_urgent() && !period_is_long();

        if (silence_ns >
            (is_urgent ? URGENT_ROUND_SILENCE_NS : ROUND_SILENCE_NS + sender.period_ns))
            abandon_round();
        return;
    }
    end_round();
    sender.was_refused = result == ROUND_REFUSED;
    if (result == ROUND_CONFIRMED)
        confirm_round();
    else
        start_over();
    if (result == ROUND_FORGOTTEN)
        sender.next_round_ns = 0;
}

static void spool_everything(void)
{
    const struct mapped_ledger **ledgers = calloc(sender.watched->count + 1, sizeof(void *));
    struct spool_contents contents = { ledgers, 0, sender.watched->board, &sender.machine };

    sender.spooled_ns = monotonic_ns();
    if (!ledgers)
        return;
    FOR_EACH (ledger)
        ledgers[contents.count++] = &ledger->mapped;
    int result = spool_file_save(&sender.spool, &contents);
    free(ledgers);
    if (result)
        return;
    FOR_EACH (ledger)
        ledger->end_is_spooled = ledger->ended_ns != 0;
    sender.saved_ns = sender.spooled_ns;
    sender.notes_spooled = sender.notes;
}

static bool spooling_is_due(uint64_t now_ns)
{
    uint64_t end_ns = has_unsaved_notes() ? sender.busy_ns : UINT64_MAX;
    bool has_just_failed =
        sender.spooled_ns > sender.saved_ns && now_ns < sender.spooled_ns + SPOOL_END_AFTER_NS;

    end_ns = MIN(end_ns, first_unsaved_end_ns());
    if (has_just_failed)
        return false;
    if (end_ns != UINT64_MAX && (!ends_go_to_collector() || now_ns >= end_ns + SPOOL_END_AFTER_NS))
        return true;
    return sender.watched->running && now_ns >= sender.saved_ns + SPOOL_AFTER_NS;
}

/* A spool file may lie where the collector does not look, so an exit gives that some time first. */
static bool may_hand_over(const struct watched_ledger *ledger, uint64_t now_ns)
{
    if (!ledger->ended_ns)
        return false;
    uint64_t waited_ns = now_ns - ledger->ended_ns;
    if (ledger->mapped.state == PROCESS_VANISHED && !ledger->mapped.end_signal &&
        waited_ns < SIGNAL_WAIT_NS)
        return false;
    if (ledger->end_is_confirmed || waited_ns >= GIVE_UP_NS)
        return true;
    return ledger->end_is_spooled && (!ends_go_to_collector() || waited_ns >= LAST_ACK_WAIT_NS);
}

/* Returns how many ended processes it has not handed over. */
static size_t hand_over_ends(void)
{
    struct watched *watched = sender.watched;
    uint64_t now_ns = monotonic_ns();
    size_t spooled = 0;

    FOR_EACH (ledger) {
        if (may_hand_over(ledger, now_ns))
            watched_hand_over(watched, ledger);
        spooled += is_handed_over(ledger) && ledger->end_is_spooled && !ledger->end_is_confirmed;
    }
    bool seals_file = spooled > ENDS_PER_SPOOL_FILE_MAX;
    if (seals_file) {
        sender.spool.id = random_id();
        *sender.spool.path = '\0';
    }
    size_t waiting = 0;
    for (size_t i = watched->count; i-- > 0;) {
        struct watched_ledger *ledger = &watched->ledgers[i];

        if (!is_handed_over(ledger))
            waiting += ledger->ended_ns != 0;
        else if (seals_file || ledger->end_is_confirmed || !ledger->end_is_spooled)
            watched_drop(watched, ledger);
    }
    if (watched->count == 0 && !seals_file && sender.notes_confirmed == sender.notes)
        spool_file_remove(&sender.spool);
    return waiting;
}

/* Returns whether anything is left to do for the processes that it knows. */
static bool look(void)
{
    struct watched *watched = sender.watched;
    size_t known_notes = sender.notes;
    bool has_work = false;

    watched_look(watched);
    sender.notes = board_snapshot(watched->board, 0, sender.spool.batch.notices).notice_count;
    FOR_EACH (ledger)
        has_work |= !is_handed_over(ledger);
    if (sender.notes != known_notes || (has_work && !has_unsaved_notes()))
        sender.busy_ns = monotonic_ns();
    return has_work || (has_unsaved_notes() && monotonic_ns() < sender.busy_ns + GIVE_UP_NS);
}

/* With the board to itself no process can join, so a last look is final. */
static int lock_board_to_end(void)
{
    int board = openat(sender.watched->folder, BOARD_FILE, O_RDONLY | O_CLOEXEC);

    if (board < 0)
        return -errno;
    if (flock(board, LOCK_EX | LOCK_NB) == 0 && !look())
        return 0;
    close(board);
    return -EBUSY;
}

static bool is_dismissed(void)
{
    return sender.watched->board->is_closed ||
           faccessat(sender.watched->folder, BOARD_FILE, F_OK, 0) != 0;
}

/* Returns whether it expects something to happen that nobody will wake it for. */
static bool serve(void)
{
    if (!sender.is_prepared)
        prepare();
    bool got_sigterm = sender_got_sigterm;
    bool has_news = sender.watched->count > 0 || sender.notes != sender.notes_confirmed;
    sender_got_sigterm = false;
    if (sender.is_connected && !sender.round_is_under_way && has_news &&
        (monotonic_ns() >= sender.next_round_ns || round_is_urgent()))
        begin_round();
    if (has_news && (got_sigterm || spooling_is_due(monotonic_ns())))
        spool_everything();
    if (sender.round_is_under_way)
        follow_round();
    return hand_over_ends() > 0 || sender.watched->any_calls_exec || has_unsaved_notes();
}

void sender_run(struct watched *watched)
{
    struct board *board = watched->board;
    uint64_t linger_ns = watched->keeps_files ? LINGER_NS : 0;

    sender.watched = watched;
    sender.spool.id = random_id();
    sender.busy_ns = monotonic_ns();
    if (watched->keeps_files && !board->is_closed)
        futex_wait(&board->wakeups, board->wakeups, monotonic_ns() + FIRST_ROUND_DELAY_NS);
    for (uint32_t wakeups = board->wakeups; !is_dismissed(); wakeups = board->wakeups) {
        bool has_work = look();

        if (!has_work && monotonic_ns() >= sender.busy_ns + linger_ns && lock_board_to_end() == 0)
            return;
        bool watches_closely = serve();
        uint64_t now_ns = monotonic_ns(), wake_ns = now_ns + LOOK_PERIOD_NS;
        /* A process that was handed over is gone a moment later, and with it the need for us. */
        if (watches_closely || (!watched->running && now_ns < sender.busy_ns + LOOK_PERIOD_NS))
            wake_ns = now_ns + CLOSE_WATCH_MS * NS_PER_MS;
        if (sender.is_connected && watched->running)
            wake_ns = MIN(wake_ns, sender.next_round_ns);
        if (!sender.round_is_under_way)
            futex_wait(&board->wakeups, wakeups, wake_ns);
    }
}
