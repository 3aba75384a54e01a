#include "daemon/collector/collector.h"

#include <sys/param.h>
#include <unistd.h>
#include <zmq.h>

#include "common/base/array.h"
#include "common/base/clock.h"
#include "common/console/log.h"
#include "daemon/collector/answer.h"
#include "daemon/collector/live_view.h"
#include "daemon/collector/open_runs.h"
#include "daemon/collector/run_files.h"

#define TURN_NS (20 * NS_PER_MS)
#define TENDING_PERIOD_NS (250 * NS_PER_MS)

/* Twice the runtime's period, so that each step holds as many snapshots of every rank. */
#define SAMPLE_PERIOD_NS (500 * NS_PER_MS)

/* Sampling a run takes at most one part in this many of the collector's time. */
enum { SAMPLING_SHARE = 20 };

static void refuse(const struct peer *peer, const char *reason)
{
    log_debug("refused a message: %s", reason);
    answer(peer, &(struct message){ .type = MESSAGE_REFUSAL, .text = (char *)reason });
}

static void pass_on_backend_failures(const struct live_run *live, struct notice *notices,
                                     size_t count)
{
    for (size_t i = 0; i < count; i++) {
        if (notices[i].kind == NOTICE_BACKEND_FAILED)
            answer(&live->launcher,
                   &(struct message){ .type = MESSAGE_BACKEND_FAILED, .text = notices[i].detail });
    }
}

/* A snapshot of an unknown run is answered too: its process outlived the command, and must not be
 * held up at exit. */
static void take_snapshot(struct collector *collector, const struct peer *peer,
                          const struct message *message)
{
    const struct snapshot *snapshot = &message->snapshot;
    bool opens_run = snapshot->request_count && snapshot->requests->is_detached;
    struct ack ack = { .sequence = snapshot->sequence };
    struct live_run *live;

    log_debug("snapshot %" PRIu64 " of process %016" PRIx64 ": %zu rows", snapshot->sequence,
              snapshot->process.id, snapshot->row_count);
    if (open_runs_get(collector, snapshot->run_id, JOURNAL_PAUSED,
                      opens_run ? snapshot->requests : NULL, &live) == 0) {
        open_runs_grant_memory(collector, live);
        live->heard_ns = monotonic_ns();
        ack.is_taken = run_files_take_snapshot(live, message);
        ack.incarnation = live->incarnation;
        pass_on_backend_failures(live, snapshot->notices, snapshot->notice_count);
    }
    ack.period_ms = open_runs_period_ms(collector);
    answer(peer, &(struct message){ .type = MESSAGE_ACK, .ack = ack });
}

static void hear_launcher(struct live_run *live, const struct peer *peer)
{
    live->launcher = *peer;
    live->launcher_heard_ns = monotonic_ns();
}

static void open_run(struct collector *collector, const struct peer *peer,
                     const struct message *message)
{
    const struct run_request *request = &message->request;
    struct live_run *live;
    int result = open_runs_get(collector, request->run_id, JOURNAL_CLOSED, request, &live);

    if (result) {
        refuse(peer, open_runs_strerror(result));
    } else if (message->type == MESSAGE_IMPORT_RUN && open_runs_is_active(collector, live)) {
        refuse(peer, "the run is still going on, and takes in its spool files when it ends");
    } else {
        hear_launcher(live, peer);
        answer(peer, &(struct message){ .type = MESSAGE_RUN_OPENED, .run_id = request->run_id });
    }
}

static void tell_progress(struct collector *collector, const struct peer *peer,
                          struct live_run *live)
{
    /* Most runs are closed next, and chores would only delay that. */
    live->view.expiry_ns = UINT64_MAX;
    open_runs_take_spools(collector, live);
    live->view.expiry_ns = live->timeline.due_ns = live->journal.retry_ns =
        monotonic_ns() + NS_PER_S;
    pass_on_backend_failures(live, live->run.notices, live->run.notice_count);
    answer(peer,
           &(struct message){ .type = MESSAGE_PROGRESS, .progress = live_run_progress(live) });
}

static void control_run(struct collector *collector, const struct peer *peer,
                        const struct message *message)
{
    bool closes = message->type == MESSAGE_CLOSE_RUN;
    struct live_run *live;
    int result = open_runs_get(collector, closes ? message->closing.run_id : message->run_id,
                               JOURNAL_PAUSED, NULL, &live);

    if (result) {
        if (message->type != MESSAGE_HEARTBEAT)
            refuse(peer, open_runs_strerror(result));
        return;
    }
    hear_launcher(live, peer);
    if (message->type == MESSAGE_ASK_PROGRESS)
        tell_progress(collector, peer, live);
    if (closes && !message->closing.ending.abandoned)
        run_files_take_closing(live, &message->closing);
    if (closes)
        open_runs_close(collector, live, peer->socket ? peer : NULL);
}

static void tell_address(const struct collector *collector, const struct peer *peer,
                         const struct address_request *request)
{
    struct listener *listener = collector->listener;

    if (*request->listen)
        listener_open_network(listener, request->listen,
                              collector->is_private ? &request->key : NULL);
    answer(peer,
           &(struct message){ .type = MESSAGE_ADDRESS,
                              .address = { (char *)collector->results_dir,
                                           listener->network.addresses, listener->network.key } });
}

void collector_handle(struct collector *collector, const struct peer *peer,
                      const struct message *message)
{
    switch (message->type) {
    case MESSAGE_SNAPSHOT:
        take_snapshot(collector, peer, message);
        break;
    case MESSAGE_OPEN_RUN:
    case MESSAGE_IMPORT_RUN:
        open_run(collector, peer, message);
        break;
    case MESSAGE_HEARTBEAT:
    case MESSAGE_ASK_PROGRESS:
    case MESSAGE_CLOSE_RUN:
        control_run(collector, peer, message);
        break;
    case MESSAGE_ASK_ADDRESS:
        tell_address(collector, peer, &message->address_request);
        break;
    default:
        refuse(peer, "that message is not a request");
    }
}

/* Returns false if no message was waiting. */
static bool serve_one(struct collector *collector, void *socket)
{
    struct message message;
    struct peer peer;
    int result = socket ? socket_receive(socket, &peer, &message) : -EAGAIN;

    if (result == 0) {
        collector_handle(collector, &peer, &message);
        message_release(&message);
    } else if (result != -EAGAIN) {
        refuse(&peer, result == -EPROTONOSUPPORT ? "it speaks another version of the protocol"
                                                 : strerror(-result));
    }
    return result != -EAGAIN;
}

void collector_serve(struct collector *collector)
{
    struct listener *listener = collector->listener;
    uint64_t now_ns = monotonic_ns();
    /* However much the dashboard asks, the messages get half of the time. */
    uint64_t deadline_ns = now_ns + MAX(TURN_NS, now_ns - collector->woke_ns);

    do {
        collector->was_busy = network_admit_one(&listener->network);
        collector->was_busy |= serve_one(collector, listener->socket);
        collector->was_busy |= serve_one(collector, listener->network.socket);
    } while (collector->was_busy && monotonic_ns() < deadline_ns);
    if (!collector->was_busy)
        collector->drained_ns = monotonic_ns();
    if (monotonic_ns() >= collector->next_tending_ns) {
        open_runs_tend(collector);
        collector->next_tending_ns = monotonic_ns() + TENDING_PERIOD_NS;
    }
}

bool collector_wait(struct collector *collector, int stop_request, long wait_ms)
{
    const struct listener *listener = collector->listener;
    zmq_pollitem_t items[] = {
        { .fd = stop_request, .events = ZMQ_POLLIN },
        { .socket = listener->socket, .events = ZMQ_POLLIN },
        { .socket = listener->network.socket, .events = ZMQ_POLLIN },
        { .socket = listener->network.gate, .events = ZMQ_POLLIN },
    };
    long tending_ms = milliseconds_until(collector->next_tending_ns);

    /* Mutexes are not fair: without a pause, the dashboard would not get the lock. */
    if (collector->was_busy)
        usleep(200);
    if (collector->run_count && (wait_ms < 0 || tending_ms < wait_ms))
        wait_ms = tending_ms;
    zmq_poll(items, listener->network.socket ? 4 : 2, wait_ms);
    collector->woke_ns = monotonic_ns();
    return !items[0].revents;
}

void collector_abandon_runs(struct collector *collector)
{
    while (collector->run_count > 0)
        open_runs_close(collector, collector->runs[0], NULL);
    free(collector->runs);
    collector->runs = NULL;
}

long collector_sample_timelines(struct collector *collector)
{
    uint64_t next_ns = UINT64_MAX;

    for (size_t i = 0; i < collector->run_count; i++) {
        struct live_run *live = collector->runs[i];
        struct timeline *timeline = &live->timeline;
        uint64_t now_ns = monotonic_ns();

        if (now_ns >= timeline->due_ns) {
            live_run_extend_timeline(live);
            timeline->due_ns = now_ns + MAX(SAMPLE_PERIOD_NS << timeline->halvings,
                                            SAMPLING_SHARE * (monotonic_ns() - now_ns));
        }
        next_ns = MIN(next_ns, timeline->due_ns);
    }
    return next_ns == UINT64_MAX ? -1 : milliseconds_until(next_ns);
}
