/* The perf backend: counts a whole command from outside, with all that it starts, and reports to
 * the collector as the runtime would. */
#pragma once

#include "cli/launch/link.h"
#include "common/counters/hardware.h"

struct perf_command {
    struct hardware hardware;
    struct counter_group group;
    struct snapshot snapshot; /* all but the rows */
    struct notice caveat;
    uint64_t interval_ns; /* 0: one row for the whole run */
    uint64_t epoch_offset_ns, last_read_ns, next_read_ns;
    struct row *rows;
    size_t row_count;
};

/* Plans one pass. `perf` is zeroed or has been freed. Returns -errno, with the cause and the remedy
 * in perf->hardware.obstacle, if this machine cannot count; as does perf_command_attach. */
int perf_command_prepare(struct perf_command *perf, const struct counter_request *request,
                         uint64_t run_id, uint32_t pass, uint32_t interval_ms);

/* To a process that has not called exec yet. */
int perf_command_attach(struct perf_command *perf, pid_t pid);

/* Reads the counters if that is due, and sends the news. Returns the milliseconds until it is due
 * again. */
long perf_command_poll(struct perf_command *perf, struct link *link);

/* Reads the counters for the last time. */
void perf_command_stop(struct perf_command *perf, bool was_killed);

/* Sends every row, and waits for the collector. Logs a failure. */
int perf_command_deliver(struct perf_command *perf, struct link *link);

void perf_command_free(struct perf_command *perf);
