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

/* Negative if the request names none. */
static int requested_kind(const struct request *request)
{
    return choice_index(request_text(request, "kind"), kind_names);
}

static json_object *refuse_kind(struct request *request)
{
    return request_fail(request, HTTP_BAD_REQUEST, "give kind=benchmark or kind=profile");
}

static json_object *start(struct request *request, enum job_kind kind,
                          const struct arguments *arguments)
{
    enum job_kind running;
    int result = job_table_start(&request->dashboard->jobs, kind, arguments, &running);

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
    if (result == 0)
        answer = start(request, kind, &arguments);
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
    return job_table_to_json(&request->dashboard->jobs, kind, request_text(request, "id"),
                             offset > 0 && offset < 1e18 ? (uint64_t)offset : 0);
}

json_object *api_cancel_job(struct request *request)
{
    int kind = requested_kind(request);

    if (kind < 0)
        return refuse_kind(request);
    job_table_cancel(&request->dashboard->jobs, kind);
    return api_job(request);
}
