/* The routes for what stands behind a point of code. No request names a file. */
#include "common/base/array.h"
#include "common/listing/point_code.h"
#include "daemon/dashboard/api/requested_run.h"

struct requested_point {
    const struct view *view;
    const struct point *point;
    struct run_code code;
};

/* Returns the answer, or that of request_fail; NULL when out of memory. */
typedef json_object *point_handler(struct request *request, const struct requested_point *asked);

static json_object *describe_callers(struct request *request, const struct requested_point *asked)
{
    if (!point_has_callers(asked->view, asked->point))
        return request_fail(request, HTTP_CONFLICT,
                            "that point has no callers; choose a function, a loop or a library");
    return point_callers_to_json(&asked->code, asked->view, asked->point);
}

static json_object *describe_listing(struct request *request, const struct requested_point *asked)
{
    enum listing_text text = LISTING_OF_SOURCE;

    if (!point_has_listing(asked->view, asked->point))
        return request_fail(request, HTTP_CONFLICT,
                            "that point has no source; choose a function or a loop");
    if (request->access < ACCESS_OWNER && !request->dashboard->shares_source)
        text = LISTING_WITHOUT_TEXT;
    else if (request_number(request, "asm") == 1)
        text = LISTING_OF_INSTRUCTIONS;
    return point_listing_to_json(&asked->code, asked->point, text);
}

static int answer_about_point(struct request *request, struct requested_run *run,
                              point_handler *handle, json_object **answer)
{
    double index = request_number(request, "point");
    struct requested_point asked;
    enum aggregation aggregation;

    if (run->live || !run->traits.has_calls) {
        *answer = request_fail(request, HTTP_CONFLICT, "%s",
                               run->live ? "a run's calls and lines are known once it has ended"
                                         : "the run has no call stacks; profile it again with a "
                                           "backend other than perf");
        return 0;
    }
    int result = requested_run_aggregation(request, run, &aggregation);
    if (result == 0)
        result = requested_run_view(run, aggregation, &asked.view);
    if (result)
        return result;
    if (!(index >= 0 && index < (double)asked.view->points.count && index == floor(index))) {
        *answer = request_fail(request, HTTP_NOT_FOUND,
                               "there is no such point; give the index that /api/v1/points has");
        return 0;
    }
    asked.point = &asked.view->points.items[(size_t)index];
    result = run_code_open(run->stored, &run->roofs, &asked.code);
    if (result == 0)
        *answer = handle(request, &asked);
    run_code_close(&asked.code);
    return result;
}

static int answer_callers(struct request *request, struct requested_run *run, json_object **answer)
{
    return answer_about_point(request, run, describe_callers, answer);
}

static int answer_listing(struct request *request, struct requested_run *run, json_object **answer)
{
    return answer_about_point(request, run, describe_listing, answer);
}

json_object *api_callers(struct request *request)
{
    return answer_about_run(request, answer_callers);
}

json_object *api_listing(struct request *request)
{
    return answer_about_run(request, answer_listing);
}
