/* The route that sets stored runs with different numbers of threads against each other. */
#include "common/analysis/to_json.h"
#include "common/base/array.h"
#include "daemon/dashboard/api/requested_run.h"

struct study {
    struct requested_run requested[SCALING_RUNS_MAX];
    struct sized_run runs[SCALING_RUNS_MAX];
    size_t count;
    enum aggregation aggregation; /* the first run chooses it */
};

/* Returns as a run_handler does. */
static int add_run(struct request *request, const char *id, struct study *study)
{
    size_t index = study->count++;
    struct requested_run *run = &study->requested[index];
    const struct view *view;
    int result = requested_run_open_stored(request, request_text(request, "machine"), id, run);

    if (result == 0 && index == 0)
        result = requested_run_aggregation(request, run, &study->aggregation);
    if (result == 0)
        result = requested_run_view(run, study->aggregation, &view);
    if (result == 0)
        study->runs[index] = sized_run_of(&run->description, view, &run->roofs);
    return result;
}

/* Runs of one size have no points. */
static json_object *answer_for(struct study *study)
{
    struct scaling scaling = { 0 };
    size_t kept = 0;
    int result = 0;

    sized_runs_sort(study->runs, study->count);
    if (sized_runs_differ(study->runs, study->count))
        result = scaling_make(study->runs, study->count, &scaling);
    for (size_t i = 0; result == 0 && i < scaling.count; i++) {
        if (scaled_point_is_notable(&scaling.items[i], study->runs, study->count))
            scaling.items[kept++] = scaling.items[i];
    }
    scaling.count = kept;
    json_object *answer = result ? NULL : scaling_to_json(study->runs, study->count, &scaling);
    free(scaling.items);
    return answer;
}

static json_object *study_runs(struct request *request, char *ids, struct study *study)
{
    for (const char *id; (id = strsep(&ids, ","));) {
        if (study->count == SCALING_RUNS_MAX)
            return request_fail(request, HTTP_BAD_REQUEST, "that is too many runs; give at most %d",
                                SCALING_RUNS_MAX);
        int result = add_run(request, id, study);
        if (result)
            return refuse_run(request, result, id);
    }
    return answer_for(study);
}

json_object *api_scaling(struct request *request)
{
    char *ids = strdup(request_text(request, "runs") ?: "");
    struct study *study = calloc(1, sizeof(*study));
    json_object *answer = ids && study ? study_runs(request, ids, study) : NULL;

    for (size_t i = 0; study && i < study->count; i++)
        requested_run_close(&study->requested[i]);
    free(study);
    free(ids);
    return answer;
}
