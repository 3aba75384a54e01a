/* The latest job of each kind. Only one job runs at a time, since two measurements would disturb
 * each other. Any thread may call these, and none of them waits while a program is being started.
 */
#pragma once

#include <pthread.h>

#include "daemon/dashboard/jobs/job.h"

enum job_kind { JOB_BENCHMARK, JOB_PROFILE, JOB_KIND_COUNT };

/* It is empty when only the lock is set. */
struct job_table {
    pthread_mutex_t lock;
    struct job *jobs[JOB_KIND_COUNT]; /* NULL before the first */
    enum job_kind newest_kind;
    bool is_starting; /* a job of that kind */
};

/* Returns 0, -EBUSY with `*running` set to the kind that is in the way, or another -errno. */
int job_table_start(struct job_table *table, enum job_kind kind, const struct job_order *order,
                    enum job_kind *running);

void job_table_cancel(struct job_table *table, enum job_kind kind);

/* As job_to_json; an empty object before the first job of that kind. */
json_object *job_table_to_json(struct job_table *table, enum job_kind kind, const char *id,
                               uint64_t offset);

/* Cancels what runs, and waits for its end. No other thread may use the table any more. */
void job_table_clear(struct job_table *table);
