/* A command that the dashboard started, with a thread that follows it. */
#pragma once

#include "common/base/arguments.h"
#include "common/files/json.h"

struct job;

struct job_order {
    const struct arguments *arguments;
    /* Its output is a terminal, to which programs write each line at once, and in colour. */
    bool wants_terminal;
};

/* Runs it in a session of its own, without a shell or input. NULL with errno set on failure. */
struct job *job_start(const struct job_order *order);

/* Cancels it if it runs, and waits for its end. Freeing NULL is fine. */
void job_free(struct job *job);

/* The rest may be called from any thread. A NULL job is not running. */
bool job_is_running(struct job *job);

/* Asks all its processes to end, and kills those that do not. carm itself gets the time to store
 * what was measured. */
void job_cancel(struct job *job);

/* Its state, with the output from byte `offset` on if `id` is this job's, and else all of it. */
json_object *job_to_json(struct job *job, const char *id, uint64_t offset);
