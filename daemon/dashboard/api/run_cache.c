#include "daemon/dashboard/api/run_cache.h"

#include <malloc.h>
#include <stdlib.h>
#include <string.h>

#include "common/base/text.h"
#include "common/wire/spool.h"

/* For the runs that are not in use. Their rows are far larger than most views, and matter less. */
enum { CACHE_BYTES_MAX = 96 << 20, RUN_WITH_ROWS_BYTES_MAX = 16 << 20, CACHED_RUNS_MAX = 64 };

struct cached_run {
    TAILQ_ENTRY(cached_run) link;
    struct opened_run *run;
    uint64_t generation, rows_stamp;
    size_t users;
    size_t bytes; /* when it was last released */
};

void run_cache_init(struct run_cache *cache)
{
    pthread_mutex_init(&cache->lock, NULL);
    TAILQ_INIT(&cache->entries);
}

/* Returns the bytes that they held. */
static size_t free_entries(struct cached_runs *entries)
{
    size_t bytes = 0;

    for (struct cached_run *entry = TAILQ_FIRST(entries), *next; entry; entry = next) {
        next = TAILQ_NEXT(entry, link);
        bytes += entry->bytes;
        opened_run_free(entry->run);
        free(entry);
    }
    TAILQ_INIT(entries);
    return bytes;
}

void run_cache_clear(struct run_cache *cache)
{
    free_entries(&cache->entries);
}

/* Raw rows are written after the record, and again when late totals come. */
static uint64_t stamp_of_rows(const struct stored_run *stored)
{
    char *path = text_format(RAW_ROWS_PATH, stored->folder, stored->id);
    uint64_t stamp = path ? spool_stamp(path) : 0;

    free(path);
    return stamp;
}

static bool holds_same_run(const struct cached_run *a, const struct cached_run *b)
{
    const struct stored_run *first = opened_run_stored(a->run), *second = opened_run_stored(b->run);

    return a->generation == b->generation && a->rows_stamp == b->rows_stamp &&
           first->line == second->line && strcmp(first->folder, second->folder) == 0;
}

struct opened_run *run_cache_acquire(struct run_cache *cache, const struct stored_run *stored,
                                     uint64_t generation)
{
    struct cached_run *wanted = malloc(sizeof(*wanted)), *entry;
    struct opened_run *run = wanted ? opened_run_new(stored) : NULL;

    if (!run) {
        free(wanted);
        return NULL;
    }
    *wanted = (struct cached_run){ .run = run,
                                   .generation = generation,
                                   .rows_stamp = stamp_of_rows(stored) };
    pthread_mutex_lock(&cache->lock);
    entry = TAILQ_FIRST(&cache->entries);
    while (entry && !holds_same_run(entry, wanted))
        entry = TAILQ_NEXT(entry, link);
    if (!entry) {
        entry = wanted;
        TAILQ_INSERT_HEAD(&cache->entries, entry, link);
    }
    entry->users++;
    pthread_mutex_unlock(&cache->lock);
    if (entry != wanted) {
        opened_run_free(run);
        free(wanted);
    }
    return entry->run;
}

/* Takes the run out of the cache if the caller was its last user; else returns NULL. */
static struct cached_run *take_if_unused(struct run_cache *cache, const struct opened_run *run)
{
    pthread_mutex_lock(&cache->lock);
    struct cached_run *entry = TAILQ_FIRST(&cache->entries);
    while (entry->run != run)
        entry = TAILQ_NEXT(entry, link);
    bool is_unused = --entry->users == 0;
    if (is_unused)
        TAILQ_REMOVE(&cache->entries, entry, link);
    pthread_mutex_unlock(&cache->lock);
    return is_unused ? entry : NULL;
}

/* Puts the entry first, and moves those that no longer fit to `evicted`. */
static void put_back(struct run_cache *cache, struct cached_run *newest,
                     struct cached_runs *evicted)
{
    size_t bytes = 0, count = 0;

    pthread_mutex_lock(&cache->lock);
    TAILQ_INSERT_HEAD(&cache->entries, newest, link);
    for (struct cached_run *entry = newest, *next; entry; entry = next) {
        next = TAILQ_NEXT(entry, link);
        if (entry->users || (bytes + entry->bytes <= CACHE_BYTES_MAX && count < CACHED_RUNS_MAX)) {
            bytes += entry->bytes;
            count++;
        } else {
            TAILQ_REMOVE(&cache->entries, entry, link);
            TAILQ_INSERT_TAIL(evicted, entry, link);
        }
    }
    pthread_mutex_unlock(&cache->lock);
}

void run_cache_release(struct run_cache *cache, struct opened_run *run)
{
    struct cached_run *entry = take_if_unused(cache, run);
    struct cached_runs evicted = TAILQ_HEAD_INITIALIZER(evicted);

    if (!entry)
        return;
    size_t held_bytes = opened_run_bytes(run);
    if (held_bytes > RUN_WITH_ROWS_BYTES_MAX)
        opened_run_release_rows(run);
    entry->bytes = opened_run_bytes(run);
    size_t freed_bytes = held_bytes - entry->bytes;
    put_back(cache, entry, &evicted);
    freed_bytes += free_entries(&evicted);
    if (freed_bytes > RUN_WITH_ROWS_BYTES_MAX)
        malloc_trim(0);
}
