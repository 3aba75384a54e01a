#include "daemon/dashboard/api/requested_run.h"

#include "common/analysis/default_view.h"
#include "common/base/array.h"
#include "common/base/text.h"
#include "daemon/collector/live_view.h"

/* The caller calls stored_run_clear. Returns 0 or -ENOMEM. */
static int describe_live_run(const struct live_listing *listing, struct stored_run *description)
{
    char date[DATE_SECONDS_LENGTH + 1];
    struct stored_run borrowed = {
        .folder = listing->machine,
        .name = listing->name,
        .date = date,
        .command = listing->command,
        .aggregation = (char *)aggregation_names[listing->aggregation],
        .method = listing->backend,
        .backend = listing->backend,
        .flaw = "",
        .isa = -1,
    };

    text_copy(date, sizeof(date), listing->date);
    snprintf(borrowed.id, sizeof(borrowed.id), RUN_ID_FORMAT, listing->run_id);
    return stored_run_copy(&borrowed, description);
}

json_object *live_run_to_json(const struct live_listing *listing)
{
    struct stored_run description;
    json_object *object = NULL;

    if (describe_live_run(listing, &description) == 0)
        object = stored_run_to_json(&description);
    stored_run_clear(&description);
    json_put_flag(object, "live", true);
    json_put_count(object, "snapshots", listing->snapshots);
    return object;
}

struct roof_filter request_roof_filter(struct request *request)
{
    return (struct roof_filter){ choice_index(request_text(request, "isa"), isa_names),
                                 request_number(request, "threads"),
                                 request_number(request, "frequency_hz") };
}

static int find_roofs(struct request *request, const char *machine, struct requested_run *run)
{
    struct catalog *catalog = &run->dashboard->catalog;
    const struct roof_filter filter = request_roof_filter(request);

    pthread_mutex_lock(&catalog->lock);
    int result = stored_machine_roofs(catalog_find(catalog, machine), &run->description, &filter,
                                      &run->roofs);
    pthread_mutex_unlock(&catalog->lock);
    return result;
}

static int copy_from_catalog(const char *machine_name, const char *id, struct requested_run *run,
                             uint64_t *generation)
{
    struct catalog *catalog = &run->dashboard->catalog;
    int result = -ENOENT;

    pthread_mutex_lock(&catalog->lock);
    const struct stored_machine *machine = catalog_find(catalog, machine_name);
    const struct stored_run *found = machine && id ? stored_runs_find(&machine->runs, id) : NULL;
    if (found) {
        result = stored_run_copy(found, &run->description);
        *generation = machine->generation;
    }
    pthread_mutex_unlock(&catalog->lock);
    return result;
}

int requested_run_open_stored(struct request *request, const char *machine, const char *id,
                              struct requested_run *run)
{
    struct dashboard *dashboard = request->dashboard;
    uint64_t generation = 0;

    *run = (struct requested_run){ .dashboard = dashboard };
    catalog_refresh_unless_busy(&dashboard->catalog);
    int result = copy_from_catalog(machine, id, run, &generation);
    /* Its record may be the one that another thread is still reading. */
    if (result == -ENOENT) {
        catalog_refresh(&dashboard->catalog);
        result = copy_from_catalog(machine, id, run, &generation);
    }
    if (result)
        return result;
    run->stored = run_cache_acquire(&dashboard->runs, &run->description, generation);
    if (!run->stored)
        return -ENOMEM;
    run->traits = opened_run_traits(run->stored);
    return find_roofs(request, machine, run);
}

static int find_live(const char *id, struct requested_run *run)
{
    uint64_t run_id = strtoull(id ?: "", NULL, 16);
    struct live_listings listings;
    const struct live_listing *found = NULL;
    int result = collector_list_runs(run->dashboard->collector, &listings);

    for (size_t i = 0; result == 0 && i < listings.count; i++) {
        if (listings.items[i].run_id == run_id)
            found = &listings.items[i];
    }
    if (found) {
        run->snapshots = found->snapshots;
        result = describe_live_run(found, &run->description);
    }
    live_listings_free(&listings);
    return result == 0 && !found ? -ENOENT : result;
}

int requested_run_open(struct request *request, const char *machine, const char *id,
                       struct requested_run *run)
{
    struct dashboard *dashboard = request->dashboard;

    *run = (struct requested_run){ .dashboard = dashboard };
    int result = find_live(id, run);
    if (result == 0) {
        catalog_refresh_unless_busy(&dashboard->catalog);
        result = find_roofs(request, machine, run);
    }
    if (result == 0)
        run->live = collector_lock_run(dashboard->collector, strtoull(id ?: "", NULL, 16));
    if (run->live) {
        run->traits = live_run_traits(run->live);
        return 0;
    }
    if (result == -ENOMEM)
        return result;
    requested_run_close(run);
    return requested_run_open_stored(request, machine, id, run);
}

void requested_run_close(struct requested_run *run)
{
    if (run->live)
        collector_unlock_run(run->dashboard->collector, run->live);
    if (run->stored)
        run_cache_release(&run->dashboard->runs, run->stored);
    roofs_free(&run->roofs);
    stored_run_clear(&run->description);
}

/* A live run's programs and debug information are read only for a view that needs them. Under dbi
 * a region's findings are those of its loops. The run's one point never waits for them. */
static bool needs_code_names(const struct requested_run *run, enum aggregation aggregation)
{
    return aggregation_is_by_code(aggregation) ||
           (aggregation != AGGREGATE_GLOBAL && strcmp(run->description.backend, "dbi") == 0);
}

int requested_run_view(struct requested_run *run, enum aggregation aggregation,
                       const struct view **view)
{
    if (run->stored)
        return opened_run_view(run->stored, aggregation, view);
    if (needs_code_names(run, aggregation) && live_run_view_is_due(run->live, aggregation) &&
        collector_name_code(run->dashboard->collector, run->live))
        return -ENOMEM;
    return live_run_view(run->live, aggregation, view);
}

int requested_run_use_rows(struct requested_run *run,
                           int (*use)(struct merged_rows *, void *context), void *context)
{
    struct merged_rows merged;

    if (run->stored)
        return opened_run_use_rows(run->stored, use, context);
    int result = live_run_merge_rows(run->live, &merged);
    if (result == 0)
        result = use(&merged, context);
    free(merged.items);
    return result;
}

int request_aggregation(const struct request *request, enum aggregation *aggregation)
{
    const char *name = request_text(request, "aggregation");

    *aggregation = aggregation_named(name);
    return name && *aggregation == NO_AGGREGATION ? -EINVAL : 0;
}

int requested_run_aggregation(const struct request *request, const struct requested_run *run,
                              enum aggregation *aggregation)
{
    int result = request_aggregation(request, aggregation);

    if (*aggregation == NO_AGGREGATION || !run_has_view(&run->traits, *aggregation))
        *aggregation = default_aggregation(&run->traits);
    return result;
}

json_object *refuse_run(struct request *request, int error, const char *id)
{
    switch (error) {
    case -ENOMEM:
        return NULL;
    case -EINVAL:
        return request_fail(request, HTTP_BAD_REQUEST,
                            "'%s' is no aggregation; /api/v1/about lists them",
                            request_text(request, "aggregation") ?: "");
    case -ENOENT:
    case -ESTALE:
        return request_fail(request, HTTP_NOT_FOUND,
                            "that machine has no run '%s'; /api/v1/runs lists its runs", id ?: "");
    case -EBUSY:
        return request_fail(request, HTTP_CONFLICT, "the run is being stored; ask again");
    case -ENODATA:
        return request_fail(request, HTTP_CONFLICT,
                            "this needs the run's raw rows, which are missing or cannot be read; "
                            "profile it again with carm");
    default:
        return request_fail(request, HTTP_SERVER_ERROR,
                            "cannot read run '%s': %s; check its files in the results folder",
                            id ?: "", strerror(-error));
    }
}

json_object *answer_about_run(struct request *request, run_handler *handle)
{
    const char *id = request_text(request, "run");
    struct requested_run run;
    json_object *answer = NULL;
    int result = requested_run_open(request, request_text(request, "machine"), id, &run);

    if (result == 0)
        result = handle(request, &run, &answer);
    requested_run_close(&run);
    if (result == 0)
        return answer;
    json_object_put(answer);
    return refuse_run(request, result, id);
}
