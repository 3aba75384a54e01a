/* The route that compares two stored runs. */
#include <sys/param.h>

#include "common/analysis/default_view.h"
#include "common/analysis/to_json.h"
#include "common/base/array.h"
#include "daemon/dashboard/api/requested_run.h"

enum { CHANGES_LISTED_MAX = 5000 };

static json_object *answer_for(struct compared_run base, struct compared_run next,
                               size_t listed_max)
{
    struct comparison comparison;
    json_object *answer = NULL;

    if (comparison_make(base, next, &comparison) == 0) {
        size_t count = comparison.count;

        comparison.count = MIN(count, listed_max);
        answer = comparison_to_json(&comparison);
        json_put_count(answer, "change_count", count);
    }
    comparison_clear(&comparison);
    return answer;
}

static json_object *compare(struct request *request, struct requested_run *base,
                            struct requested_run *next)
{
    struct compared_run first = { &base->description, NULL }, second = { &next->description, NULL };
    enum aggregation aggregation;
    int result = request_aggregation(request, &aggregation);

    if (result)
        return refuse_run(request, result, NULL);
    if (!run_has_view(&base->traits, aggregation) || !run_has_view(&next->traits, aggregation))
        aggregation = shared_aggregation(&base->traits, &next->traits);
    if (aggregation == NO_AGGREGATION)
        return request_fail(
            request, HTTP_CONFLICT,
            "the runs have no points in common, as one is by %s and the other by %s; "
            "profile both with the same --aggregation",
            first.run->aggregation, second.run->aggregation);
    result = requested_run_view(base, aggregation, &first.view);
    if (result)
        return refuse_run(request, result, first.run->id);
    result = requested_run_view(next, aggregation, &second.view);
    if (result)
        return refuse_run(request, result, second.run->id);
    return answer_for(first, second,
                      request_number(request, "all") == 1 ? SIZE_MAX : CHANGES_LISTED_MAX);
}

json_object *api_comparison(struct request *request)
{
    struct requested_run base = { 0 }, next = { 0 };
    const char *id = request_text(request, "base_run");
    int result =
        requested_run_open_stored(request, request_text(request, "base_machine"), id, &base);

    if (result == 0) {
        id = request_text(request, "run");
        result = requested_run_open_stored(request, request_text(request, "machine"), id, &next);
    }
    json_object *answer = result ? refuse_run(request, result, id) : compare(request, &base, &next);
    requested_run_close(&next);
    requested_run_close(&base);
    return answer;
}
