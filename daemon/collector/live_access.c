#include "daemon/collector/live_access.h"

#include "common/base/array.h"
#include "daemon/collector/open_runs.h"

static int describe(const struct live_run *live, struct live_listing *listing)
{
    const struct kept_info *leader = live_run_leading_process(live);
    struct machine_name derived;

    *listing = (struct live_listing){
        .run_id = live->request.run_id,
        .snapshots = live->snapshots,
        .name = strdup(live->request.app_name),
        .command = strdup(live->request.command),
        .date = strdup(live->request.date),
        .backend = strdup(leader ? leader->source : ""),
        .machine = strdup(live_run_machine(live, &derived)),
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
    for (size_t i = 0; result == 0 && i < collector->run_count; i++)
        result = describe(collector->runs[i], &listings->items[listings->count++]);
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
    if (!live)
        pthread_mutex_unlock(&collector->lock);
    return live;
}

void collector_unlock_run(struct collector *collector, struct live_run *live)
{
    (void)live;
    pthread_mutex_unlock(&collector->lock);
}

int collector_name_code(struct collector *collector, struct live_run *live)
{
    (void)collector;
    return places_find(&live->places, &live->run, NULL);
}
