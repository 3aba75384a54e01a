#include "cli/launch/collection.h"

#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

#include "cli/launch/own_journal.h"
#include "cli/launch/recovery.h"
#include "common/console/log.h"
#include "common/wire/endpoint.h"
#include "common/wire/environment.h"

/* Under a tight limit, no collector of carm's own runs beside the command. */
static int open_link(struct profiler *profiler, const char *collector, const char *results_dir)
{
    const char *shortage = collector ? link_find_shortage() : NULL;

    if (shortage)
        log_warning("%s is too low to reach the collector at %s, so the result is stored from "
                    "here; raise that limit to use the collector",
                    shortage, collector);
    profiler->link.wants_direct = profiler->room.shortage != NULL;
    return link_open_for_results(&profiler->link, shortage ? NULL : collector, results_dir,
                                 profiler->workspace);
}

static int open_network(struct profiler *profiler)
{
    const char *listen = profiler->request.listen;
    struct tcp_endpoint parsed;

    if (!*listen)
        return 0;
    if (link_is_direct(&profiler->link)) {
        log_warning("%s is too low for a collector that listens, so other hosts can report only "
                    "through files in the results folder; raise that limit",
                    profiler->room.shortage);
        return 0;
    }
    int result = endpoint_parse_tcp(listen, &parsed);
    if (result)
        return result;
    result = link_open_network(&profiler->link, listen);
    if (result)
        return result;
    if (!*profiler->link.address.network)
        log_warning("the collector cannot listen at %s, so other hosts can report only through "
                    "files in the results folder; set " ENV_LISTEN " to another endpoint",
                    listen);
    return 0;
}

int collection_connect(struct profiler *profiler)
{
    const struct profile_plan *plan = profiler->plan;
    int result = open_link(profiler, plan->collector,
                           plan->inspect ? profiler->workspace : plan->output_dir);

    if (result)
        return result;
    return open_network(profiler);
}

int collection_open_run(struct profiler *profiler)
{
    const struct message request = { .type = MESSAGE_OPEN_RUN, .request = profiler->request };
    struct message reply;

    /* A journal of carm's own has opened it already. */
    if (profiler->link.own_journal)
        return 0;
    int result = link_ask(&profiler->link, &request, MESSAGE_RUN_OPENED, &reply);
    if (result)
        return result;
    message_release(&reply);
    return 0;
}

/* A collector on another host may have had a results folder that this one lacks. */
static int replace_collector(struct profiler *profiler)
{
    struct link *link = &profiler->link;
    char *results_dir = link->address.results_dir;

    log_warning("the collector at %s has gone; starting another", link->endpoint);
    link->address.results_dir = NULL;
    link_close(link);
    int result = open_link(
        profiler, NULL, access(results_dir, W_OK) == 0 ? results_dir : profiler->plan->output_dir);
    free(results_dir);
    return result;
}

/* A new collector reads its predecessor's journal, and the ledgers hold all that the local
 * processes measured. */
int collection_deliver(struct profiler *profiler)
{
    struct link *link = &profiler->link;

    if (link_can_revive(link))
        link_revive(link, profiler->request.listen);
    int result = link_is_alive(link) ? 0 : replace_collector(profiler);
    if (result)
        return result;
    result = collection_open_run(profiler);
    if (result)
        return result;
    result = recover_ledgers(link, profiler->workspace, profiler->request.run_id);
    if (result)
        return result;
    return perf_command_deliver(&profiler->perf, link);
}

int collection_ask_progress(struct profiler *profiler, struct run_progress *progress)
{
    const struct message question = { .type = MESSAGE_ASK_PROGRESS,
                                      .run_id = profiler->request.run_id };
    struct message reply;
    int result = link_ask(&profiler->link, &question, MESSAGE_PROGRESS, &reply);

    if (result)
        return result;
    *progress = reply.progress;
    message_release(&reply);
    return 0;
}

/* Asks once more if the collector has gone meanwhile. */
static int ask_for_report(struct profiler *profiler, struct message *report)
{
    const struct message request = { .type = MESSAGE_CLOSE_RUN, .closing = profiler->closing };

    if (!link_is_connected(&profiler->link))
        return -ENOTCONN;
    int result = link_ask(&profiler->link, &request, MESSAGE_REPORT, report);
    if (result == 0 || link_is_alive(&profiler->link))
        return result;
    result = collection_deliver(profiler);
    if (result)
        return result;
    return link_ask(&profiler->link, &request, MESSAGE_REPORT, report);
}

int collection_close_run(struct profiler *profiler, struct message *report)
{
    int result = ask_for_report(profiler, report);

    if (result)
        log_hint("'carm import' stores what had reached the collector");
    return result;
}

/* A service keeps its own journal of the run, which is not carm's to write to. */
int collection_leave_for_import(struct profiler *profiler)
{
    const struct message closing = { .type = MESSAGE_CLOSE_RUN, .closing = profiler->closing };
    struct link *link = &profiler->link;
    int journal = own_journal_open(link_is_direct(link) ? link->address.results_dir : NULL,
                                   &profiler->request);

    if (journal < 0)
        return journal;
    link->own_journal = &journal;
    int result = collection_deliver(profiler);
    if (result == 0)
        result = own_journal_append(journal, &closing);
    link->own_journal = NULL;
    close(journal);
    if (result)
        return result;
    log_warning("the result is not stored, since %s left no room for a collector after the "
                "command; run 'carm import' to store it",
                profiler->room.shortage);
    return 0;
}
