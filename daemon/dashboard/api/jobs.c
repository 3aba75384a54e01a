/* The routes that run carm benchmark and carm profile. */
#include <libgen.h>

#include "common/base/array.h"
#include "common/base/text.h"
#include "daemon/dashboard/api/api.h"

static const char *const kind_names[JOB_KIND_COUNT + 1] = { "benchmark", "profile" };

static int add_program(struct arguments *arguments, enum job_kind kind)
{
    char *self = realpath("/proc/self/exe", NULL);
    char *carm = self ? text_format("%s/carm", dirname(self)) : NULL;
    int result = ARGUMENTS_ADD(arguments, carm ?: "carm", kind_names[kind]);

    free(carm);
    free(self);
    return result;
}

static int add_default_options(struct arguments *arguments, const struct dashboard *dashboard,
                               enum job_kind kind, const char *folder)
{
    if (kind == JOB_PROFILE && !*folder)
        return ARGUMENTS_ADD(arguments, "--collector", dashboard->endpoint);
    if (ARGUMENTS_ADD(arguments, "--output-dir") ||
        arguments_add_typed(arguments, *folder ? folder : dashboard->collector->results_dir))
        return -ENOMEM;
    return kind == JOB_BENCHMARK ? ARGUMENTS_ADD(arguments, "--progress-format", "jsonl") : 0;
}

/* The job's own options come last, so that they replace the defaults. Returns as arguments_split
 * does. */
static int build_arguments(const struct dashboard *dashboard, enum job_kind kind,
                           json_object *order, struct arguments *arguments)
{
    json_object *options = json_object_object_get(order, "options");
    const char *folder = json_get_text(order, "output_dir") ?: "";

    if (add_program(arguments, kind) || add_default_options(arguments, dashboard, kind, folder))
        return -ENOMEM;
    for (size_t i = 0; i < json_get_length(options); i++) {
        const char *option = json_object_get_string(json_object_array_get_idx(options, i));

        if (arguments_add_typed(arguments, option ?: ""))
            return -ENOMEM;
    }
    if (kind == JOB_BENCHMARK)
        return 0;
    if (ARGUMENTS_ADD(arguments, "--"))
        return -ENOMEM;
    return arguments_split(arguments, json_get_text(order, "command") ?: "");
}

/* Negative if the request names none. */
static int requested_kind(const struct request *request)
{
    return choice_index(request_text(request, "kind"), kind_names);
}

static json_object *refuse_kind(struct request *request)
{
    return request_fail(request, HTTP_BAD_REQUEST, "give kind=benchmark or kind=profile");
}

static void put_run(json_object *job, const char *machine, const char *id)
{
    json_object *run = json_put(job, "run", json_object_new_object());

    json_put_text(run, "machine", machine);
    json_put_text(run, "id", id);
}

/* A profile's run has the id of its job. It may have none, or one in another results folder. */
static void put_run_if_here(struct dashboard *dashboard, json_object *job)
{
    struct catalog *catalog = &dashboard->catalog;
    const char *id = json_get_text(job, "id");
    struct live_listings listings;

    if (!id)
        return;
    int result = collector_list_runs(dashboard->collector, &listings);
    for (size_t i = 0; result == 0 && i < listings.count; i++) {
        if (listings.items[i].run_id == strtoull(id, NULL, 16))
            put_run(job, listings.items[i].machine, id);
    }
    live_listings_free(&listings);
    catalog_refresh_unless_busy(catalog);
    pthread_mutex_lock(&catalog->lock);
    for (size_t i = 0; i < catalog->machine_count; i++) {
        if (stored_runs_find(&catalog->machines[i]->runs, id))
            put_run(job, catalog->machines[i]->name, id);
    }
    pthread_mutex_unlock(&catalog->lock);
}

static json_object *start(struct request *request, enum job_kind kind,
                          const struct job_order *order)
{
    enum job_kind running;
    int result = job_table_start(&request->dashboard->jobs, kind, order, &running);

    if (result == -EBUSY)
        return request_fail(request, HTTP_CONFLICT,
                            "a %s is running, and two measurements would disturb each other; "
                            "wait for it, or cancel it",
                            kind_names[running]);
    if (result)
        return request_fail(request, HTTP_SERVER_ERROR,
                            "cannot start carm: %s; keep it in the same folder as carmd",
                            strerror(-result));
    return job_table_to_json(&request->dashboard->jobs, kind, NULL, 0);
}

json_object *api_start_job(struct request *request)
{
    int kind = requested_kind(request);
    struct arguments arguments = { 0 };
    json_object *answer = NULL;

    if (kind < 0)
        return refuse_kind(request);
    json_object *order = json_tokener_parse(request->body);
    if (!json_object_is_type(order, json_type_object)) {
        json_object_put(order);
        return request_fail(request, HTTP_BAD_REQUEST, "send the job as one JSON object");
    }
    int result = build_arguments(request->dashboard, kind, order, &arguments);
    bool wants_terminal = json_object_get_boolean(json_object_object_get(order, "terminal"));
    if (result == 0)
        answer = start(request, kind, &(struct job_order){ &arguments, wants_terminal });
    else if (result == -EINVAL)
        answer = request_fail(request, HTTP_BAD_REQUEST,
                              "the command ends inside a quote or after a backslash; close it");
    arguments_clear(&arguments);
    json_object_put(order);
    return answer;
}

json_object *api_job(struct request *request)
{
    int kind = requested_kind(request);
    double offset = request_number(request, "offset");

    if (kind < 0)
        return refuse_kind(request);
    json_object *job =
        job_table_to_json(&request->dashboard->jobs, kind, request_text(request, "id"),
                          offset > 0 && offset < 1e18 ? (uint64_t)offset : 0);
    put_run_if_here(request->dashboard, job);
    return job;
}

json_object *api_cancel_job(struct request *request)
{
    int kind = requested_kind(request);

    if (kind < 0)
        return refuse_kind(request);
    job_table_cancel(&request->dashboard->jobs, kind);
    return api_job(request);
}
