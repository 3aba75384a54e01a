#include "daemon/collector.h"

#include <inttypes.h>

#include "common/base/array.h"
#include "common/console/log.h"
#include "common/results/folder.h"
#include "daemon/finish.h"

static void send_text(const struct collector *collector, const struct peer *peer,
                      enum message_type type, const char *text)
{
    socket_send(collector->socket, peer, &(struct message){ .type = type, .text = (char *)text });
}

static void refuse(const struct collector *collector, const struct peer *peer, const char *reason)
{
    log_debug("refused a message: %s", reason);
    send_text(collector, peer, MESSAGE_REFUSAL, reason);
}

static struct live_run **find_run(const struct collector *collector, uint64_t run_id)
{
    for (size_t i = 0; i < collector->run_count; i++) {
        if (collector->runs[i]->request.run_id == run_id)
            return &collector->runs[i];
    }
    return NULL;
}

/* A snapshot of an unknown run is acknowledged too: its process outlived the command, and must not
 * be held up at exit. */
static void take_snapshot(struct collector *collector, const struct peer *peer,
                          const struct snapshot *snapshot)
{
    struct live_run **live = find_run(collector, snapshot->run_id);

    log_debug("snapshot %" PRIu64 " of process %016" PRIx64 ": %zu rows", snapshot->sequence,
              snapshot->process.id, snapshot->row_count);
    if (live)
        live_run_take_snapshot(*live, snapshot);
    for (size_t i = 0; live && i < snapshot->notice_count; i++) {
        if (snapshot->notices[i].kind == NOTICE_BACKEND_FAILED)
            send_text(collector, &(*live)->launcher, MESSAGE_BACKEND_FAILED,
                      snapshot->notices[i].detail);
    }
    socket_send(collector->socket, peer,
                &(struct message){ .type = MESSAGE_ACK, .sequence = snapshot->sequence });
}

static void open_run(struct collector *collector, const struct peer *peer,
                     const struct run_request *request)
{
    if (*request->machine_name && !results_name_is_safe(request->machine_name)) {
        refuse(collector, peer, "the machine name is not a folder name");
        return;
    }
    if (!find_run(collector, request->run_id)) {
        struct live_run *live = live_run_new(request, peer);

        if (!live || ARRAY_APPEND(collector->runs, collector->run_count, live)) {
            live_run_free(live);
            refuse(collector, peer, "out of memory");
            return;
        }
        log_info("run %016" PRIx64 " opened: %s", request->run_id, request->command);
    }
    send_text(collector, peer, MESSAGE_RUN_OPENED, collector->results_dir);
}

/* `peer` is NULL when nobody waits for the report. */
static void close_run(struct collector *collector, const struct peer *peer, struct live_run **live,
                      const struct run_closing *closing)
{
    struct message reply = { .type = MESSAGE_REPORT };
    uint64_t run_id = (*live)->request.run_id;

    if (closing->fate != RUN_DISCARD)
        live_run_finish(*live, closing, collector->results_dir, &reply.report);
    if (reply.report.path)
        log_info("run %016" PRIx64 " stored in %s", run_id, reply.report.path);
    if (peer)
        socket_send(collector->socket, peer, &reply);
    else if (reply.report.failure)
        log_error("run %016" PRIx64 ": %s", run_id, reply.report.failure);
    run_report_free(&reply.report);
    live_run_free(*live);
    *live = collector->runs[--collector->run_count];
}

static void handle_run_control(struct collector *collector, const struct peer *peer,
                               const struct message *message)
{
    bool closes = message->type == MESSAGE_CLOSE_RUN;
    struct live_run **live =
        find_run(collector, closes ? message->closing.run_id : message->run_id);

    if (!live)
        refuse(collector, peer, "it does not know this run; it may have been restarted");
    else if (closes)
        close_run(collector, peer, live, &message->closing);
    else
        socket_send(
            collector->socket, peer,
            &(struct message){ .type = MESSAGE_PROGRESS, .progress = live_run_progress(*live) });
}

bool collector_serve_one(struct collector *collector)
{
    struct message message;
    struct peer peer;
    int result = socket_receive(collector->socket, &peer, &message);

    if (result == -EAGAIN)
        return false;
    if (result) {
        refuse(collector, &peer,
               result == -EPROTONOSUPPORT ? "it speaks another version of the protocol"
                                          : strerror(-result));
        return true;
    }
    if (message.type == MESSAGE_SNAPSHOT)
        take_snapshot(collector, &peer, &message.snapshot);
    else if (message.type == MESSAGE_OPEN_RUN)
        open_run(collector, &peer, &message.request);
    else if (message.type == MESSAGE_ASK_PROGRESS || message.type == MESSAGE_CLOSE_RUN)
        handle_run_control(collector, &peer, &message);
    else
        refuse(collector, &peer, "that message is not a request");
    message_release(&message);
    return true;
}

void collector_abandon_runs(struct collector *collector)
{
    const struct run_closing closing = { .ending = { .passes = 1, .abandoned = true } };

    while (collector->run_count > 0)
        close_run(collector, NULL, &collector->runs[0], &closing);
    free(collector->runs);
    collector->runs = NULL;
}
