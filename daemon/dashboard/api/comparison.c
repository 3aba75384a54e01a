/* The route that compares two stored runs. */
#include <sys/param.h>

#include "common/analysis/comparison.h"
#include "common/base/array.h"
#include "daemon/dashboard/api/subject.h"

enum { CHANGES_LISTED_MAX = 5000 };

/* Its record's points stand in where it has no raw rows. NULL if it has none by that mode. */
static const struct marks *marks_by(struct subject *subject, int mode)
{
    bool is_recorded = mode == choice_index(subject_recorded_name(subject), aggregation_names);

    return subject_marks(subject, mode) ?: is_recorded ? &subject->stored->recorded : NULL;
}

/* Regions say more about a change than the one point of their run. */
static int telling_mode(struct subject *subject)
{
    int usual = subject_usual_mode(subject);

    return usual == AGGREGATE_GLOBAL && subject_has_regions(subject) ? AGGREGATE_REGION_MERGED
                                                                     : usual;
}

static json_object *compare_by(int mode, struct subject *base, struct subject *next)
{
    struct comparison comparison;
    json_object *answer = NULL;

    if (comparison_make(
            (struct compared_run){ base->stored, base->machine->name, marks_by(base, mode) },
            (struct compared_run){ next->stored, next->machine->name, marks_by(next, mode) },
            &comparison) == 0) {
        size_t count = comparison.count;

        comparison.count = MIN(count, CHANGES_LISTED_MAX);
        answer = comparison_to_json(&comparison);
        json_put_text(answer, "aggregation", aggregation_names[mode]);
        json_put_count(answer, "change_count", count);
    }
    comparison_clear(&comparison);
    return answer;
}

static json_object *compare(struct request *request, struct subject *base, struct subject *next)
{
    json_object *refusal = NULL;
    const int modes[] = { request_aggregation(request, &refusal), telling_mode(base),
                          telling_mode(next), AGGREGATE_GLOBAL };

    if (request->status != HTTP_OK)
        return refusal;
    for (size_t i = 0; i < ARRAY_LENGTH(modes); i++) {
        if (modes[i] != NO_MODE && marks_by(base, modes[i]) && marks_by(next, modes[i]))
            return compare_by(modes[i], base, next);
    }
    return request_fail(request, HTTP_CONFLICT,
                        "the runs have no points in common, as one is by %s and the other by %s; "
                        "profile both with the same --aggregation",
                        subject_recorded_name(base), subject_recorded_name(next));
}

/* Returns NULL, or the refusal. */
static json_object *find_stored(struct request *request, const char *machine_parameter,
                                const char *run_parameter, struct subject *subject)
{
    const char *id = request_text(request, run_parameter) ?: "";

    subject->machine =
        catalog_find(&request->dashboard->catalog, request_text(request, machine_parameter));
    subject->stored = subject->machine ? stored_runs_find(&subject->machine->runs, id) : NULL;
    return subject->stored ? NULL : refuse_unknown_run(request, id);
}

json_object *api_comparison(struct request *request)
{
    struct catalog *catalog = &request->dashboard->catalog;
    struct subject base = { 0 }, next = { 0 };

    pthread_mutex_lock(&catalog->lock);
    catalog_refresh(catalog);
    json_object *answer = find_stored(request, "base_machine", "base_run", &base)
                              ?: find_stored(request, "machine", "run", &next);
    if (base.stored && next.stored)
        answer = compare(request, &base, &next);
    pthread_mutex_unlock(&catalog->lock);
    subject_clear(&next);
    subject_clear(&base);
    return answer;
}
