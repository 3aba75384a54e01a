#include "daemon/collector/live_access.h"

#include "common/base/array.h"
#include "daemon/collector/open_runs.h"

static int describe(const struct live_run *live, struct live_listing *listing)
{
    *listing = (struct live_listing){
        .run_id = live->request.run_id,
        .snapshots = live->snapshots,
        .name = strdup(live->request.app_name),
        .command = strdup(live->request.command),
        .date = strdup(live->caption.date),
        .backend = strdup(live->caption.backend),
        .machine = strdup(live->caption.machine),
        .aggregation = live->request.aggregation,
    };
    if (!listing->name || !listing->command || !listing->date || !listing->backend ||
        !listing->machine)
        return -ENOMEM;
    return 0;
}

int collector_list_runs(struct collector *collector, struct live_listings *listings)
{
    pthread_mutex_lock(&collector->lock);
    *listings = (struct live_listings){ .items = calloc(collector->run_count + 1,
                                                        sizeof(struct live_listing)) };
    int result = listings->items ? 0 : -ENOMEM;
    for (size_t i = 0; result == 0 && i < collector->run_count; i++) {
        if (collector->runs[i]->is_listed)
            result = describe(collector->runs[i], &listings->items[listings->count++]);
    }
    pthread_mutex_unlock(&collector->lock);
    return result;
}

void live_listings_free(struct live_listings *listings)
{
    for (size_t i = 0; i < listings->count; i++) {
        free(listings->items[i].name);
        free(listings->items[i].command);
        free(listings->items[i].date);
        free(listings->items[i].backend);
        free(listings->items[i].machine);
    }
    free(listings->items);
    *listings = (struct live_listings){ 0 };
}

struct live_run *collector_lock_run(struct collector *collector, uint64_t run_id)
{
    pthread_mutex_lock(&collector->lock);
    struct live_run *live = open_runs_find(collector, run_id);
    if (live)
        live->references++;
    pthread_mutex_unlock(&collector->lock);
    if (!live)
        return NULL;
    live_run_lock_to_read(live);
    if (!live->is_listed) {
        collector_unlock_run(collector, live);
        return NULL;
    }
    /* No later list may show less than the caller is about to see. */
    open_runs_update_caption(collector, live);
    return live;
}

void collector_unlock_run(struct collector *collector, struct live_run *live)
{
    (void)collector;
    live_run_unlock(live);
    live_run_release(live);
}

int collector_name_code(struct collector *collector, struct live_run *live)
{
    struct lookup_process lookups = { 0 };
    int result = live_run_name_code(live, &lookups);

    lookup_process_stop(&lookups);
    open_runs_update_caption(collector, live);
    return result;
}
