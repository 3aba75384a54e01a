/* The routes that list what there is, and the import that adds to it. */
#include <inttypes.h>
#include <limits.h>
#include <unistd.h>

#include "common/analysis/to_json.h"
#include "common/base/array.h"
#include "common/base/version.h"
#include "common/store/import.h"
#include "daemon/dashboard/api/requested_run.h"

enum { RUNS_LISTED_BY_DEFAULT = 100 };

static void put_names(json_object *parent, const char *key, const char *const *names)
{
    json_object *list = json_put(parent, key, json_object_new_array());

    for (; *names; names++)
        json_put_text(list, NULL, *names);
}

json_object *api_about(struct request *request)
{
    json_object *answer = json_object_new_object();
    char folder[PATH_MAX];

    json_put_text(answer, "version", CARM_VERSION);
    json_put_text(answer, "results_dir", request->dashboard->catalog.results_dir);
    json_put_text(answer, "working_dir", getcwd(folder, sizeof(folder)) ?: "");
    json_put_flag(answer, "is_owner", request->access == ACCESS_OWNER);
    json_put_text(answer, "read_only_token", request->dashboard->tokens.reader);
    json_put_flag(answer, "has_trace", request->dashboard->trace != NULL);
    json_put_count(answer, "import_limit_bytes", IMPORT_LIMIT);
    put_names(answer, "isas", isa_names);
    put_names(answer, "data_types", data_type_names);
    put_names(answer, "aggregations", aggregation_names);
    json_object *recorded = json_put(answer, "recorded_aggregations", json_object_new_array());
    for (enum aggregation mode = 0; mode < AGGREGATION_COUNT; mode++) {
        if (aggregation_can_be_recorded(mode))
            json_put_text(recorded, NULL, aggregation_names[mode]);
    }
    put_names(answer, "metrics", metric_names);
    json_put(answer, "quality", quality_meanings_to_json());
    return answer;
}

/* The caller holds the catalog's lock. */
static void put_revision(json_object *answer, const struct dashboard *dashboard)
{
    char revision[48];

    snprintf(revision, sizeof(revision), "%" PRIx64 "-%" PRIu64, dashboard->instance,
             dashboard->catalog.revision);
    json_put_text(answer, "revision", revision);
}

/* The live runs are listed first, so one that ends meanwhile is in the new revision. */
json_object *api_status(struct request *request)
{
    struct dashboard *dashboard = request->dashboard;
    json_object *answer = json_object_new_object();
    json_object *live = json_put(answer, "live", json_object_new_array());
    struct live_listings listings;

    if (collector_list_runs(dashboard->collector, &listings) == 0) {
        for (size_t i = 0; i < listings.count; i++)
            json_put(live, NULL, live_run_to_json(&listings.items[i]));
    }
    live_listings_free(&listings);

    catalog_refresh_unless_busy(&dashboard->catalog);
    pthread_mutex_lock(&dashboard->catalog.lock);
    put_revision(answer, dashboard);
    pthread_mutex_unlock(&dashboard->catalog.lock);
    return answer;
}

json_object *api_machines(struct request *request)
{
    struct catalog *catalog = &request->dashboard->catalog;

    catalog_refresh_unless_busy(catalog);
    pthread_mutex_lock(&catalog->lock);
    json_object *answer = catalog_to_json(catalog);
    put_revision(answer, request->dashboard);
    pthread_mutex_unlock(&catalog->lock);
    return answer;
}

static bool has_all_words(const struct stored_run *run, const char *search)
{
    for (size_t length; *(search += strspn(search, " ")); search += length) {
        char word[256];

        length = strcspn(search, " ");
        snprintf(word, sizeof(word), "%.*s", (int)length, search);
        if (!strcasestr(run->name, word) && !strcasestr(run->date, word) &&
            !strcasestr(run->aggregation, word) && !strcasestr(run->command, word))
            return false;
    }
    return true;
}

json_object *api_runs(struct request *request)
{
    struct catalog *catalog = &request->dashboard->catalog;
    const char *search = request_text(request, "search") ?: "";
    double limit = request_number(request, "limit");
    json_object *answer = json_object_new_object();
    json_object *runs = json_put(answer, "runs", json_object_new_array());
    size_t matches = 0;

    catalog_refresh_unless_busy(catalog);
    pthread_mutex_lock(&catalog->lock);
    const struct stored_machine *machine = catalog_find(catalog, request_text(request, "machine"));
    for (size_t i = 0; machine && i < machine->runs.count; i++) {
        if (has_all_words(machine->runs.items[i], search) &&
            (double)matches++ < (limit >= 0 ? limit : RUNS_LISTED_BY_DEFAULT))
            json_put(runs, NULL, stored_run_to_json(machine->runs.items[i]));
    }
    pthread_mutex_unlock(&catalog->lock);
    json_put_count(answer, "total", matches);
    return answer;
}

static json_object *import_to_json(const struct import_outcome *outcome, const char *machine,
                                   const char *file)
{
    json_object *answer = json_object_new_object();
    char name[2 * NAME_MAX + sizeof("/")];

    snprintf(name, sizeof(name), "%s/%s", machine, file);
    json_put_count(answer, "added", outcome->added);
    json_put_count(answer, "duplicates", outcome->duplicates);
    if (*outcome->newest_run)
        json_put_text(answer, "newest_run", outcome->newest_run);
    jsonl_put_problems(json_put(answer, "problems", json_object_new_array()), name,
                       &outcome->reader);
    return answer;
}

json_object *api_import(struct request *request)
{
    struct catalog *catalog = &request->dashboard->catalog;
    const char *machine = request_text(request, "machine") ?: "";
    const char *file = request_text(request, "file") ?: "";
    struct import_outcome outcome;

    pthread_mutex_lock(&request->dashboard->import_lock);
    int result = import_records(catalog->results_dir, machine, file, request->body,
                                request->body_size, &outcome);
    pthread_mutex_unlock(&request->dashboard->import_lock);
    if (result == 0)
        return import_to_json(&outcome, machine, file);
    if (result == -EINVAL)
        return request_fail(request, HTTP_BAD_REQUEST,
                            "cannot import '%s' of '%s': the machine must be a folder name without "
                            "a slash, and the file " BENCHMARKS_FILE " or " APPLICATIONS_FILE,
                            file, machine);
    return request_fail(request, HTTP_SERVER_ERROR,
                        "cannot save in %s/%s: %s; free some space, or start carm gui with a "
                        "writable --results-dir",
                        catalog->results_dir, machine, strerror(-result));
}
