#include "daemon/dashboard/jobs/job_table.h"

#include <errno.h>

int job_table_start(struct job_table *table, enum job_kind kind, const struct job_order *order,
                    enum job_kind *running)
{
    pthread_mutex_lock(&table->lock);
    if (table->is_starting || job_is_running(table->jobs[table->newest_kind])) {
        *running = table->newest_kind;
        pthread_mutex_unlock(&table->lock);
        return -EBUSY;
    }
    table->newest_kind = kind;
    table->is_starting = true;
    pthread_mutex_unlock(&table->lock);

    struct job *job = job_start(order), *replaced = NULL;
    int result = job ? 0 : -errno;

    pthread_mutex_lock(&table->lock);
    if (job) {
        replaced = table->jobs[kind];
        table->jobs[kind] = job;
    }
    table->is_starting = false;
    pthread_mutex_unlock(&table->lock);
    job_free(replaced);
    return result;
}

void job_table_cancel(struct job_table *table, enum job_kind kind)
{
    pthread_mutex_lock(&table->lock);
    if (table->jobs[kind])
        job_cancel(table->jobs[kind]);
    pthread_mutex_unlock(&table->lock);
}

json_object *job_table_to_json(struct job_table *table, enum job_kind kind, const char *id,
                               uint64_t offset)
{
    pthread_mutex_lock(&table->lock);
    struct job *job = table->jobs[kind];
    json_object *object = job ? job_to_json(job, id, offset) : json_object_new_object();
    pthread_mutex_unlock(&table->lock);
    return object;
}

void job_table_clear(struct job_table *table)
{
    for (size_t kind = 0; kind < JOB_KIND_COUNT; kind++) {
        job_free(table->jobs[kind]);
        table->jobs[kind] = NULL;
    }
}
