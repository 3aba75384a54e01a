#include "daemon/collector/collector.h"

#include <sys/eventfd.h>
#include <sys/param.h>
#include <unistd.h>
#include <zmq.h>

#include "common/base/array.h"
#include "common/base/clock.h"
#include "common/console/log.h"
#include "daemon/collector/answer.h"
#include "daemon/collector/closing.h"
#include "daemon/collector/live_view.h"
#include "daemon/collector/open_runs.h"
#include "daemon/collector/run_files.h"
#include "daemon/collector/spool_intake.h"
#include "daemon/collector/worker.h"

#define TURN_NS (20 * NS_PER_MS)
#define TENDING_PERIOD_NS (250 * NS_PER_MS)

/* Twice the runtime's period, so that each step holds as many snapshots of every rank. */
#define SAMPLE_PERIOD_NS (500 * NS_PER_MS)

enum {
    /* Sampling a run takes at most one part in this many of the collector's time. */
    SAMPLING_SHARE = 20,
    /* Samples grow rarer as the steps grow longer, but a host with a wrong clock stretches those.
     */
    SLOWINGS_MAX = 6,
    /* A caption takes a look at each process, so past this many it waits for the next tending. */
    FEW_PROCESSES = 64,
    /* Runs that nobody waits for are closed only while fewer workers than this are busy. */
    FEW_WORKERS = 16,
    WAITING_BYTES_MAX = 32 << 20,
};

struct waiting_message {
    struct peer peer;
    struct message message;
};

void collector_init(struct collector *collector)
{
    pthread_mutex_init(&collector->lock, NULL);
    collector->worker_done = collector->is_private ? -1 : eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
}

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
        live_run_lock_to_write(live);
        live->run.bytes_max = live->run.bytes + open_runs_spare_bytes(collector);
        ack.is_taken = run_files_take_snapshot(live, message) == 0;
        if (live->run.process_count <= FEW_PROCESSES)
            open_runs_update_caption(collector, live);
        live_run_unlock(live);
        live->heard_ns = monotonic_ns();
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

static void find_progress(struct worker *worker)
{
    struct live_run *live = worker->live;

    /* Most runs are closed next, and making new views would only delay that. */
    live_run_lock_to_write(live);
    live->view.expiry_ns = UINT64_MAX;
    live_run_unlock(live);
    spool_intake_read(live, worker->collector->results_dir, worker->spare_bytes);
    live_run_lock_to_write(live);
    live->view.expiry_ns = monotonic_ns() + NS_PER_S;
    worker->reply.progress = live_run_progress(live);
    live_run_unlock(live);
}

static void tell_progress(struct worker *worker)
{
    struct live_run *live = worker->live;

    /* Chores would delay the closing too. */
    live->timeline.due_ns = live->journal.retry_ns = monotonic_ns() + NS_PER_S;
    hear_launcher(live, &worker->peer);
    pass_on_backend_failures(live, live->run.notices, live->run.notice_count);
    answer(&worker->peer, &worker->reply);
}

/* The run that the message is for, or 0. */
static uint64_t run_id_of(const struct message *message)
{
    switch (message->type) {
    case MESSAGE_SNAPSHOT:
        return message->snapshot.run_id;
    case MESSAGE_OPEN_RUN:
    case MESSAGE_IMPORT_RUN:
        return message->request.run_id;
    case MESSAGE_HEARTBEAT:
    case MESSAGE_ASK_PROGRESS:
        return message->run_id;
    case MESSAGE_CLOSE_RUN:
        return message->closing.run_id;
    default:
        return 0;
    }
}

static void control_run(struct collector *collector, const struct peer *peer,
                        const struct message *message)
{
    struct live_run *live;
    int result = open_runs_get(collector, run_id_of(message), JOURNAL_PAUSED, NULL, &live);

    if (result) {
        if (message->type != MESSAGE_HEARTBEAT)
            refuse(peer, open_runs_strerror(result));
        return;
    }
    hear_launcher(live, peer);
    if (message->type == MESSAGE_ASK_PROGRESS) {
        worker_start(&(struct worker){ .collector = collector,
                                       .live = live,
                                       .peer = *peer,
                                       .spare_bytes = open_runs_spare_bytes(collector),
                                       .reply.type = MESSAGE_PROGRESS,
                                       .work = find_progress,
                                       .conclude = tell_progress });
    } else if (message->type == MESSAGE_CLOSE_RUN) {
        if (!message->closing.ending.abandoned)
            run_files_take_closing(live, &message->closing);
        closing_start(collector, live, peer);
    }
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

static void dispatch(struct collector *collector, const struct peer *peer,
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

/* A snapshot that is dropped is not acknowledged, so its sender spools it and tries again. */
static void keep_waiting(struct collector *collector, const struct peer *peer,
                         struct message *message)
{
    const struct waiting_message waiting = { *peer, *message };
    bool is_full = collector->waiting_bytes > WAITING_BYTES_MAX;

    if ((is_full && message->type == MESSAGE_SNAPSHOT) ||
        ARRAY_APPEND(collector->waiting, collector->waiting_count, waiting))
        message_release(message);
    else
        collector->waiting_bytes += sizeof(waiting) + message->source.size;
}

void collector_handle(struct collector *collector, const struct peer *peer, struct message *message)
{
    const struct live_run *live = open_runs_find(collector, run_id_of(message));

    if (live && live->worker) {
        keep_waiting(collector, peer, message);
        return;
    }
    dispatch(collector, peer, message);
    message_release(message);
}

/* Those whose runs still have a worker wait again, in the same order. */
static void handle_waiting(struct collector *collector)
{
    struct waiting_message *waiting = collector->waiting;
    size_t count = collector->waiting_count;

    collector->waiting = NULL;
    collector->waiting_count = collector->waiting_bytes = 0;
    for (size_t i = 0; i < count; i++)
        collector_handle(collector, &waiting[i].peer, &waiting[i].message);
    free(waiting);
}

/* Returns how many messages it took: 0 or 1. */
static int serve_one(struct collector *collector, void *socket)
{
    struct message message;
    struct peer peer;
    int result = socket ? socket_receive(socket, &peer, &message) : -EAGAIN;

    if (result == -EAGAIN)
        return 0;
    if (result == -EPROTONOSUPPORT)
        refuse(&peer, "it speaks another version of the protocol");
    else if (result)
        refuse(&peer, strerror(-result));
    else
        collector_handle(collector, &peer, &message);
    return 1;
}

static void tend(struct collector *collector, struct live_run *live)
{
    if (!collector->is_private && collector->worker_count < FEW_WORKERS &&
        open_runs_has_ended(collector, live)) {
        closing_start(collector, live, NULL);
        return;
    }
    run_files_tend(live);
    if (live_run_try_lock(live) == 0) {
        open_runs_update_caption(collector, live);
        live_run_unlock(live);
    }
}

void collector_serve(struct collector *collector)
{
    struct listener *listener = collector->listener;
    uint64_t deadline_ns = monotonic_ns() + TURN_NS;
    size_t workers_before = collector->worker_count;
    int served;

    if (workers_before)
        workers_conclude_done(collector);
    if (collector->worker_count < workers_before)
        handle_waiting(collector);
    do {
        served = network_admit_one(&listener->network);
        served += serve_one(collector, listener->socket);
        served += serve_one(collector, listener->network.socket);
    } while (served && monotonic_ns() < deadline_ns);
    if (!served)
        collector->drained_ns = monotonic_ns();
    if (monotonic_ns() < collector->next_tending_ns)
        return;
    for (size_t i = collector->run_count; i-- > 0;) {
        if (!collector->runs[i]->worker)
            tend(collector, collector->runs[i]);
    }
    collector->next_tending_ns = monotonic_ns() + TENDING_PERIOD_NS;
}

bool collector_wait(struct collector *collector, int stop_request, uint64_t due_ns)
{
    const struct listener *listener = collector->listener;
    zmq_pollitem_t items[5] = {
        { .fd = stop_request, .events = ZMQ_POLLIN },
        { .socket = listener->socket, .events = ZMQ_POLLIN },
    };
    int count = 2;

    if (collector->worker_count)
        items[count++] = (zmq_pollitem_t){ .fd = collector->worker_done, .events = ZMQ_POLLIN };
    if (listener->network.socket) {
        items[count++] =
            (zmq_pollitem_t){ .socket = listener->network.socket, .events = ZMQ_POLLIN };
        items[count++] = (zmq_pollitem_t){ .socket = listener->network.gate, .events = ZMQ_POLLIN };
    }
    if (collector->run_count)
        due_ns = MIN(due_ns, collector->next_tending_ns);
    zmq_poll(items, count, due_ns == UINT64_MAX ? -1 : milliseconds_until(due_ns));
    return !items[0].revents;
}

void collector_end(struct collector *collector)
{
    while (collector->worker_count) {
        workers_conclude_all(collector);
        handle_waiting(collector);
    }
    if (collector->worker_done >= 0)
        close(collector->worker_done);
    collector->worker_done = -1;
    while (collector->run_count)
        closing_start(collector, collector->runs[0], NULL);
    pthread_mutex_lock(&collector->lock);
    free(collector->runs);
    collector->runs = NULL;
    pthread_mutex_unlock(&collector->lock);
}

static void sample_timeline(struct live_run *live)
{
    struct timeline *timeline = &live->timeline;
    uint64_t start_ns = monotonic_ns();

    if (start_ns < timeline->due_ns)
        return;
    if (live_run_try_lock(live)) {
        timeline->due_ns = start_ns + TURN_NS;
        return;
    }
    live_run_extend_timeline(live);
    live_run_unlock(live);
    timeline->due_ns = start_ns + MAX(SAMPLE_PERIOD_NS << MIN(timeline->halvings, SLOWINGS_MAX),
                                      SAMPLING_SHARE * (monotonic_ns() - start_ns));
}

uint64_t collector_sample_timelines(struct collector *collector)
{
    uint64_t next_ns = UINT64_MAX;

    for (size_t i = 0; i < collector->run_count; i++) {
        struct live_run *live = collector->runs[i];

        if (live->worker)
            continue;
        sample_timeline(live);
        next_ns = MIN(next_ns, live->timeline.due_ns);
    }
    return next_ns;
}
