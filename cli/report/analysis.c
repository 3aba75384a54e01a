#include "cli/report/analysis.h"

#include "common/analysis/balance.h"
#include "common/base/array.h"
#include "common/console/log.h"
#include "common/store/store.h"

static int compare_best_first(const void *left, const void *right)
{
    const struct ranked_point *a = left, *b = right;

    return COMPARE(fmax(b->saving_s, -1), fmax(a->saving_s, -1))
               ?: COMPARE(fmax(b->mark->seconds, -1), fmax(a->mark->seconds, -1))
                  ?: COMPARE(a->mark, b->mark);
}

static void judge_point(const struct analysis *analysis, struct ranked_point *point)
{
    const struct mark *mark = point->mark;

    point->name = mark_name(mark, analysis->run->stored->name);
    point->status = verdict_judge(&analysis->judge->roofs, &mark->verdict_input, &point->verdict);
    point->saving_s = point_is_judged(point) ? verdict_saving(&point->verdict, mark->seconds) : NAN;
    advice_give(&(struct evidence){ .point = &mark->verdict_input,
                                    .verdict = point_is_judged(point) ? &point->verdict : NULL,
                                    .line_utilization = mark->line_utilization,
                                    .balance = point->balance },
                &point->advice);
}

int analysis_rank(struct analysis *analysis)
{
    struct opened_run *run = analysis->run;
    const struct marks *marks = analysis->marks = opened_run_marks(run, analysis->mode);

    analysis->points = NULL;
    if (!marks)
        return -EINVAL;
    struct balance *balances = calloc(marks->count + 1, sizeof(*balances));
    analysis->points = calloc(marks->count + 1, sizeof(*analysis->points));
    analysis->count = marks->count;
    int result = balances && analysis->points ? 0 : -ENOMEM;
    if (result == 0 && marks != &run->stored->recorded)
        result =
            balances_measure(&run->samples, analysis->mode, run->stored->name, marks, balances);
    for (size_t i = 0; result == 0 && i < marks->count; i++) {
        analysis->points[i] = (struct ranked_point){ &marks->items[i], .balance = balances[i] };
        judge_point(analysis, &analysis->points[i]);
    }
    free(balances);
    if (result)
        log_error("out of memory; choose a coarser --aggregation");
    else
        qsort(analysis->points, marks->count, sizeof(*analysis->points), compare_best_first);
    return result;
}

const struct ranked_point *analysis_leader(const struct analysis *analysis)
{
    const struct ranked_point *leader = NULL;

    for (size_t i = 0; i < analysis->count; i++) {
        const struct ranked_point *point = &analysis->points[i];

        if (point_is_judged(point) && (!leader || point->mark->seconds > leader->mark->seconds))
            leader = point;
    }
    return leader;
}

static void put_advice(json_object *parent, const struct advice *advice)
{
    json_object *list = json_put(parent, "findings", json_object_new_array());

    for (size_t i = 0; i < advice->count; i++) {
        const struct cause_words *words = &cause_words[advice->findings[i].cause];
        json_object *object = json_put(list, NULL, json_object_new_object());

        json_put_text(object, "cause", words->name);
        json_put_text(object, "title", words->title);
        json_put_text(object, "evidence", advice->findings[i].evidence);
        json_put_text(object, "remedy", words->remedy);
    }
}

static json_object *point_to_json(const struct analysis *analysis, const struct ranked_point *point)
{
    json_object *object = mark_to_json(point->mark, analysis->marks->total_s, analysis->judge);

    json_put_text(object, "name", point->name);
    json_put_count(object, "index", (uint64_t)(point->mark - analysis->marks->items));
    if (point->mark->place.function && *point->mark->place.loop)
        json_put_text(object, "loop", point->mark->place.loop);
    json_put_real(object, "saving_seconds", point->saving_s);
    if (point->balance.threads > 1) {
        json_put_real(object, "flop_imbalance", point->balance.work_imbalance);
        json_put_real(object, "time_imbalance", point->balance.time_imbalance);
    }
    put_advice(object, &point->advice);
    return object;
}

json_object *analysis_to_json(const struct analysis *analysis)
{
    const struct ranked_point *leader = analysis_leader(analysis);
    json_object *object = json_object_new_object();

    json_put_text(json_put(object, "run", stored_run_to_json(analysis->run->stored)), "machine",
                  analysis->run->machine->name);
    json_put_text(object, "aggregation", opened_run_mode_name(analysis->run, analysis->mode));
    json_put_real(object, "seconds", analysis->marks->total_s);
    time_parts_put(object, "time_parts", analysis->marks->total_parts);
    if (leader)
        json_put(object, "roof", mark_verdict_to_json(leader->mark, analysis->judge));
    json_object *points = json_put(object, "points", json_object_new_array());
    for (size_t i = 0; i < analysis->count; i++)
        json_put(points, NULL, point_to_json(analysis, &analysis->points[i]));
    return object;
}
