#include "daemon/collector/worker.h"

#include <stdlib.h>
#include <string.h>
#include <sys/eventfd.h>

static void *work_and_signal(void *argument)
{
    struct worker *worker = argument;

    worker->work(worker);
    worker->is_done = true;
    eventfd_write(worker->collector->worker_done, 1);
    return NULL;
}

void worker_start(struct worker *plan)
{
    struct collector *collector = plan->collector;
    struct worker *worker = collector->worker_done >= 0 ? malloc(sizeof(*worker)) : NULL;

    if (worker) {
        memcpy(worker, plan, sizeof(*worker));
        if (pthread_create(&worker->thread, NULL, work_and_signal, worker) == 0) {
            plan->live->worker = worker;
            collector->worker_count++;
            return;
        }
        free(worker);
    }
    plan->work(plan);
    plan->conclude(plan);
}

static void conclude(struct worker *worker)
{
    pthread_join(worker->thread, NULL);
    worker->live->worker = NULL;
    worker->collector->worker_count--;
    worker->conclude(worker);
    free(worker);
}

/* The loops go backwards, since the last run takes the place of one that leaves. */

void workers_conclude_done(struct collector *collector)
{
    eventfd_t count;

    eventfd_read(collector->worker_done, &count);
    for (size_t i = collector->run_count; i-- > 0;) {
        struct worker *worker = collector->runs[i]->worker;

        if (worker && worker->is_done)
            conclude(worker);
    }
}

void workers_conclude_all(struct collector *collector)
{
    for (size_t i = collector->run_count; i-- > 0;) {
        if (collector->runs[i]->worker)
            conclude(collector->runs[i]->worker);
    }
}
