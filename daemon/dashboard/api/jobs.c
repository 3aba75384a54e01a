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
    if (kind == JOB_BENCHMARK)
        return ARGUMENTS_ADD(arguments, "--output-dir",
                             *folder ? folder : dashboard->collector->results_dir,
                             "--progress-format", "jsonl");
    if (*folder)
        return ARGUMENTS_ADD(arguments, "--output-dir", folder);
    return ARGUMENTS_ADD(arguments, "--collector", dashboard->endpoint);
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

        if (ARGUMENTS_ADD(arguments, option ?: ""))
            return -ENOMEM;
    }
    if (kind == JOB_BENCHMARK)
        return 0;
    if (ARGUMENTS_ADD(arguments, "--"))
        return -ENOMEM;
    return arguments_split(arguments, json_get_text(order, "command") ?: "");
}

static json_object *launch(struct request *request, enum job_kind kind, json_object *order)
{
    struct dashboard *dashboard = request->dashboard;
    struct arguments arguments = { 0 };
    int result = build_arguments(dashboard, kind, order, &arguments);
    struct job *job = result ? NULL : job_start(&arguments);
    int error = result ? -result : errno;

    arguments_clear(&arguments);
    if (result == -EINVAL)
        return request_fail(request, HTTP_BAD_REQUEST,
                            "the command ends inside a quote or after a backslash; close it");
    if (!job)
        return request_fail(request, HTTP_SERVER_ERROR,
                            "cannot start carm: %s; keep it in the same folder as carmd",
                            strerror(error));
    job_free(dashboard->jobs[kind]);
    dashboard->jobs[kind] = job;
    return job_to_json(job, NULL, 0);
}

static json_object *start(struct request *request, enum job_kind kind)
{
    for (size_t other = 0; other < JOB_KIND_COUNT; other++) {
        if (job_is_running(request->dashboard->jobs[other]))
            return request_fail(request, HTTP_CONFLICT,
                                "a %s is running, and two measurements would disturb each other; "
                                "wait for it, or cancel it",
                                kind_names[other]);
    }
    json_object *order = json_tokener_parse(request->body);
    json_object *answer =
        json_object_is_type(order, json_type_object)
            ? launch(request, kind, order)
            : request_fail(request, HTTP_BAD_REQUEST, "send the job as one JSON object");
    json_object_put(order);
    return answer;
}

static json_object *describe(struct request *request, enum job_kind kind)
{
    struct job *job = request->dashboard->jobs[kind];
    double offset = request_number(request, "offset");

    if (!job)
        return json_object_new_object();
    return job_to_json(job, request_text(request, "id"),
                       offset > 0 && offset < 1e18 ? (uint64_t)offset : 0);
}

static json_object *cancel(struct request *request, enum job_kind kind)
{
    if (request->dashboard->jobs[kind])
        job_cancel(request->dashboard->jobs[kind]);
    return describe(request, kind);
}

static json_object *with_kind(struct request *request,
                              json_object *(*act)(struct request *, enum job_kind))
{
    int kind = choice_index(request_text(request, "kind"), kind_names);

    if (kind < 0)
        return request_fail(request, HTTP_BAD_REQUEST, "give kind=benchmark or kind=profile");
    pthread_mutex_lock(&request->dashboard->lock);
    json_object *answer = act(request, (enum job_kind)kind);
    pthread_mutex_unlock(&request->dashboard->lock);
    return answer;
}

json_object *api_job(struct request *request)
{
    return with_kind(request, describe);
}

json_object *api_start_job(struct request *request)
{
    return with_kind(request, start);
}

json_object *api_cancel_job(struct request *request)
{
    return with_kind(request, cancel);
}
