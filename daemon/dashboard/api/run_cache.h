/* The stored runs that were opened last, so that the next request for one reads no file. Any thread
 * may use it. Its lock is never held while a run is read or freed. */
#pragma once

#include <pthread.h>
#include <sys/queue.h>

#include "common/store/opened_run.h"

struct run_cache {
    pthread_mutex_t lock;
    TAILQ_HEAD(cached_runs, cached_run) entries; /* the most recently used first */
};

void run_cache_init(struct run_cache *cache);

/* No run may be in use. */
void run_cache_clear(struct run_cache *cache);

/* `generation` is that of the run's machine in the catalog. The caller gives the run back with
 * run_cache_release. NULL when out of memory. */
struct opened_run *run_cache_acquire(struct run_cache *cache, const struct stored_run *stored,
                                     uint64_t generation);
void run_cache_release(struct run_cache *cache, struct opened_run *run);
