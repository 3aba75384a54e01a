#include "common/analysis/to_json.h"

#include <sys/param.h>

#include "common/analysis/first_steps.h"
#include "common/store/store.h"

static const char *const range_names[MEASURE_COUNT] = { "flops_range", "bytes_range",
                                                        "intensity_range", "gflops_range",
                                                        "gbps_range" };

json_object *quality_meanings_to_json(void)
{
    json_object *object = json_object_new_object();

    for (size_t i = 0; i < QUALITY_WORD_COUNT; i++)
        json_put_text(object, quality_words[i].word, quality_words[i].meaning);
    return object;
}

static void put_ceiling(json_object *verdict, const struct ceiling *ceiling)
{
    json_object *object = json_put(verdict, "ceiling", json_object_new_object());
    char ratio[ACCESS_PATTERN_TEXT_SIZE];

    json_put_text(object, "name", ceiling->name);
    if (ceiling->is_memory) {
        access_pattern_format(ceiling->pattern, ratio);
        json_put_text(object, "ratio", ratio);
    }
}

static json_object *verdict_to_json(const struct verdict *verdict)
{
    json_object *object = json_object_new_object();

    json_put_text(object, "limit", verdict->limit);
    if (verdict->ceiling)
        put_ceiling(object, verdict->ceiling);
    json_put_flag(object, "is_bound", verdict->is_bound);
    json_put_real(object, "headroom", verdict->headroom);
    json_put_text(object, "isa", isa_names[verdict->isa]);
    json_put_text(object, "type", data_type_names[verdict->type]);
    json_put_count(object, "threads", verdict->roof_threads);
    json_put_real(object, "frequency_hz", verdict->roof->frequency_hz);
    json_put_flag(object, "scaled", verdict->scaled);
    if (*verdict->doubt)
        json_put_text(object, "doubt", verdict->doubt);
    if (*verdict->remark)
        json_put_text(object, "remark", verdict->remark);
    return object;
}

static void put_count_if_known(json_object *object, const char *key, uint64_t count)
{
    if (count)
        json_put_count(object, key, count);
}

static void put_names(json_object *object, const struct point *point)
{
    json_put_text(object, "label", point->label);
    json_put_text(object, "name", point->name);
    if (!point->place.function)
        return;
    json_put_text(object, "short_name", point_short_name(point));
    json_put_text(object, "function", point->place.function);
    if (*point->place.module)
        json_put_text(object, "module", point->place.module);
    if (*point->place.source)
        json_put_text(object, "source", point->place.source);
    if (*point->place.loop)
        json_put_text(object, "loop", point->place.loop);
}

static void put_mix(json_object *object, const struct point *point)
{
    json_object *mix = NULL;

    for (size_t part = 0; part < MIX_PART_COUNT; part++) {
        if (!(point->mix[part] > 0))
            continue;
        if (!mix)
            mix = json_put(object, "mix", json_object_new_object());
        json_put_real(mix, mix_part_names[part], point->mix[part]);
    }
}

static void put_residency(json_object *object, const struct analysed_point *analysed)
{
    const struct point *point = analysed->point;
    const struct cache_traffic *traffic = &analysed->traffic;
    bool is_from_windows = traffic->levels && !point->traffic.levels;

    if (!is_from_windows && !point_has_residency(point))
        return;
    json_object *shares = json_put(object, "residency", json_object_new_object());
    for (unsigned level = 0; level <= traffic->levels; level++)
        json_put_real(shares, cache_traffic_bucket(traffic, level),
                      traffic->served[level] / point_bytes_moved(point));
    if (is_from_windows)
        json_put_flag(object, "residency_from_windows", true);
}

static void put_resources(json_object *object, const struct analysed_point *analysed)
{
    json_object *times = json_put(object, "resource_seconds", json_object_new_object());

    for (enum resource resource = 0; resource < RESOURCE_COUNT; resource++) {
        if (analysed->resource_s[resource] > 0)
            json_put_real(times, resource_names[resource], analysed->resource_s[resource]);
    }
}

static void put_measurements(json_object *object, const struct point *point)
{
    json_put_real(object, "intensity", point->intensity);
    json_put_real(object, "gflops", point->flops_per_second / 1e9);
    json_put_real(object, "gbps", point->bytes_per_second / 1e9);
    json_put_real(object, "flops", point->flops);
    json_put_real(object, "bytes", point->bytes);
    for (enum measure measure = 0; measure < MEASURE_COUNT; measure++)
        range_put(object, range_names[measure], point_shown_range(point, measure));
    json_put_real(object, "seconds", point->runtime_s);
    time_parts_put(object, "time_parts", point->time_parts);
    json_put_real(object, "overhead_estimate_seconds", point->overhead_s);
    put_count_if_known(object, "calls", point->calls);
    put_count_if_known(object, "samples", point->samples);
    put_count_if_known(object, "ranks", point->ranks);
    put_count_if_known(object, "threads", point->threads);
    json_put_real(object, "busy_threads", point_busy_threads(point));
    if (point->usable.cpus > 0) {
        json_put_real(object, "usable_cpus", point->usable.cpus * MAX(point->hosts, 1));
        json_put_real(object, "usable_cores", point->usable.cores * MAX(point->hosts, 1));
    }
    if (point->balance.threads > 1) {
        json_put_real(object, "flop_imbalance", point->balance.work_imbalance);
        json_put_real(object, "time_imbalance", point->balance.time_imbalance);
    }
    json_put_real(object, "line_utilization", point->line_utilization);
    put_mix(object, point);
    json_put(object, "quality", quality_to_json(point->quality));
}

static void put_instructions(json_object *parent, const struct analysed_point *analysed)
{
    json_object *object = json_put(parent, "instructions", json_object_new_object());
    const struct point point = point_by_instructions(analysed->point);

    json_put_count(object, "count", point.instructions);
    json_put_real(object, "per_byte", point.intensity);
    json_put_real(object, "giga_per_second", point.flops_per_second / 1e9);
    if (analysed->has_instruction_verdict)
        json_put(object, "verdict", verdict_to_json(&analysed->instruction_verdict));
}

json_object *call_totals_to_json(const struct call_totals *totals)
{
    json_object *object = json_object_new_object();

    json_put_real(object, "seconds", totals->seconds);
    json_put_real(object, "flops", totals->flops);
    json_put_real(object, "bytes", totals->bytes);
    return object;
}

json_object *findings_to_json(const struct advice *advice)
{
    json_object *list = json_object_new_array();

    for (size_t i = 0; i < advice->count; i++) {
        const struct finding *finding = &advice->findings[i];
        json_object *item = json_put(list, NULL, json_object_new_object());

        json_put_text(item, "cause", cause_texts[finding->cause].name);
        json_put_text(item, "title", cause_texts[finding->cause].title);
        json_put_text(item, "evidence", finding->evidence);
        json_put_text(item, "remedy", finding->remedy);
        json_put_real(item, "speedup", isnan(finding->speedup) ? 1 : finding->speedup);
        json_put_flag(item, "is_predicted", !isnan(finding->speedup));
        json_put_real(item, "saving_seconds", finding->saving_s);
        json_put_flag(item, "is_at_limit", finding->is_at_limit);
        if (*finding->loop)
            json_put_text(item, "loop", finding->loop);
    }
    return list;
}

static json_object *point_to_json(const struct analysed_point *analysed)
{
    json_object *object = json_object_new_object();

    put_names(object, analysed->point);
    put_measurements(object, analysed->point);
    if (analysed->point->instructions)
        put_instructions(object, analysed);
    put_residency(object, analysed);
    if (analysed->has_resources)
        put_resources(object, analysed);
    json_put_real(object, "share", analysed->share);
    if (analysed->mostly != TIME_OWN)
        json_put_text(object, "mostly", time_part_titles[analysed->mostly]);
    if (has_verdict(analysed))
        json_put(object, "verdict", verdict_to_json(&analysed->verdict));
    if (analysed->status == VERDICT_OTHER_TYPE)
        json_put_text(object, "roofless_type", other_type_name(analysed->point->precision_bits));
    json_put_real(object, "saving_seconds", analysed->saving_s);
    json_put_real(object, "gain_seconds", analysed->advice.gain_s);
    json_put(object, "findings", findings_to_json(&analysed->advice));
    return object;
}

/* Another tool's record may name one that carm does not have. */
static const char *aggregation_name(const struct stored_run *run, const struct view *view)
{
    return aggregation_names[view->aggregation] ?: run->aggregation;
}

static void put_first_steps(json_object *object, const struct analysis *analysis)
{
    const struct first_steps steps = first_steps_of(analysis);
    json_object *list = json_put(object, "first_steps", json_object_new_array());

    for (size_t i = 0; i < steps.count; i++) {
        json_object *item = json_put(list, NULL, json_object_new_object());

        json_put_count(item, "point", steps.items[i].point_index);
        json_put_count(item, "finding", steps.items[i].finding_index);
    }
}

static json_object *put_rank(json_object *list, uint32_t rank, const char *host)
{
    json_object *object = json_put(list, NULL, json_object_new_object());

    json_put_count(object, "rank", rank);
    json_put_text(object, "host", host);
    return object;
}

static void put_mpi_time(json_object *parent, const struct mpi_time *time)
{
    json_object *object = json_put(parent, "mpi", json_object_new_object());

    json_put_count(object, "ranks", time->ranks);
    json_put_real(object, "start_seconds", time->start_s);
    json_put_real(object, "seconds", time->in_mpi_s);
    json_put_real(object, "waiting_for_slowest_seconds", time->waiting_s);
    json_put_real(object, "load_balance", time->load_balance);
    json_put_real(object, "communication_efficiency", time->communication_efficiency);
    json_put_count(object, "slowest_rank", time->slowest_rank);
    json_put_text(object, "slowest_host", time->slowest_host);
    json_object *calls = json_put(object, "calls", json_object_new_array());
    for (size_t i = 0; i < time->call_count; i++) {
        json_object *call = json_put(calls, NULL, json_object_new_object());

        json_put_text(call, "name", time->calls[i].name);
        json_put_real(call, "mean_seconds", time->calls[i].mean_s);
        json_put_real(call, "most_seconds", time->calls[i].most_s);
        json_put_count(call, "most_rank", time->calls[i].most_rank);
    }
    json_object *ranks = json_put(object, "by_rank", json_object_new_array());
    for (size_t i = 0; i < time->listed_count; i++) {
        json_object *rank = put_rank(ranks, time->listed[i].rank, time->listed[i].host);

        json_put_real(rank, "useful_seconds", time->listed[i].useful_s);
        json_put_real(rank, "seconds", time->listed[i].in_mpi_s);
        json_put_real(rank, "off_cpu_seconds", time->listed[i].off_cpu_s);
    }
}

static void put_openmp_time(json_object *parent, const struct openmp_time *time)
{
    json_object *object = json_put(parent, "openmp", json_object_new_object());

    json_put_count(object, "ranks", time->ranks);
    json_object *ranks = json_put(object, "by_rank", json_object_new_array());
    for (size_t i = 0; i < time->listed_count; i++) {
        const struct openmp_rank_time *team = &time->listed[i];
        json_object *rank = put_rank(ranks, team->rank, team->host);

        json_put_count(rank, "threads", team->threads);
        json_put_real(rank, "work_seconds", team->work_s);
        json_put_real(rank, "barrier_seconds", team->barrier_s);
        json_put_real(rank, "other_seconds", team->other_s);
        json_put_real(rank, "off_cpu_seconds", team->off_cpu_s);
        json_put_real(rank, "load_balance", team->balance);
    }
}

json_object *analysis_to_json(const struct analysis *analysis, const struct stored_run *run,
                              const char *rows_problem)
{
    json_object *object = json_object_new_object();
    struct analysed_point leader;

    json_put(object, "run", stored_run_to_json(run));
    json_put_text(object, "aggregation", aggregation_name(run, analysis->view));
    if (rows_problem)
        json_put_text(object, "raw_rows_error", rows_problem);
    json_put_real(object, "seconds", analysis->view->total_s);
    time_parts_put(object, "time_parts", analysis->view->total_parts);
    if (!isnan(analysis->view->outside_regions_s))
        json_put_real(object, "outside_regions_seconds", analysis->view->outside_regions_s);
    if (analysis_has_leader(analysis, &leader))
        json_put(object, "roof", verdict_to_json(&leader.verdict));
    if (analysis_note_on_rates(analysis))
        json_put_text(object, "rates_note", analysis_note_on_rates(analysis));
    if (analysis->view->mpi.ranks)
        put_mpi_time(object, &analysis->view->mpi);
    if (analysis->view->openmp.ranks)
        put_openmp_time(object, &analysis->view->openmp);
    json_put_text(object, "roofline", roofline_names[usual_roofline(analysis->view)]);
    put_first_steps(object, analysis);
    json_put(object, "points", json_object_new_array());
    return object;
}

json_object *analysis_put_point(json_object *object, const struct analysis *analysis,
                                const struct analysed_point *analysed)
{
    json_object *point =
        json_put(json_object_object_get(object, "points"), NULL, point_to_json(analysed));

    json_put_count(point, "index", (uint64_t)(analysed->point - analysis->view->points.items));
    return point;
}

static json_object *put_part(json_object *list, const struct analysis *analysis,
                             const struct point *point)
{
    json_object *object = json_put(list, NULL, json_object_new_object());
    struct analysed_point analysed;

    analyse_point(analysis, point, &analysed);
    json_put(object, "point", point_to_json(&analysed));
    return object;
}

json_object *breakdown_to_json(const struct breakdown *breakdown, const struct analysis *analysis)
{
    json_object *object = json_object_new_object();
    json_object *ranks = json_put(object, "ranks", json_object_new_array());

    for (size_t i = 0; i < breakdown->rank_count; i++) {
        const struct rank_breakdown *rank = &breakdown->ranks[i];
        json_object *item = put_part(ranks, analysis, &rank->point);
        json_object *threads = json_put(item, "threads", json_object_new_array());

        json_put_count(item, "rank", rank->rank);
        json_put_real(item, "imbalance", rank->imbalance);
        for (size_t j = 0; j < rank->thread_count; j++)
            json_put_count(put_part(threads, analysis, &rank->threads[j].point), "thread",
                           rank->threads[j].thread);
    }
    json_put_real(object, "rank_imbalance", breakdown->rank_imbalance);
    json_put_real(object, "thread_imbalance", breakdown->thread_imbalance);
    return object;
}

static void put_side(json_object *parent, const char *key, const struct side *side, bool has_index)
{
    json_object *object = side->is_present ? json_put(parent, key, json_object_new_object()) : NULL;

    if (has_index)
        json_put_count(object, "index", side->index);
    for (enum quantity quantity = 0; quantity < QUANTITY_COUNT; quantity++)
        json_put_real(object, quantity_names[quantity], side->values[quantity]);
    json_put_real(object, "gflops", side->flops_per_second / 1e9);
    json_put(object, "quality", quality_to_json(side->quality));
}

static json_object *change_to_json(const struct change *change, bool has_index)
{
    json_object *object = json_object_new_object();

    json_put_text(object, "name", change->name);
    json_put_text(object, "status", change_status(change));
    put_side(object, "base", &change->base, has_index);
    put_side(object, "new", &change->next, has_index);
    json_object *growth = json_put(object, "growth", json_object_new_object());
    for (enum quantity quantity = 0; quantity < QUANTITY_COUNT; quantity++)
        json_put_real(growth, quantity_names[quantity], change_growth(change, quantity));
    return object;
}

json_object *comparison_to_json(const struct comparison *comparison)
{
    json_object *object = json_object_new_object();

    json_put(object, "base", stored_run_to_json(comparison->base.run));
    json_put(object, "new", stored_run_to_json(comparison->next.run));
    json_put_text(object, "aggregation",
                  aggregation_name(comparison->base.run, comparison->base.view));
    json_put(object, "total", change_to_json(&comparison->total, false));
    json_object *changes = json_put(object, "changes", json_object_new_array());
    for (size_t i = 0; i < comparison->count; i++)
        json_put(changes, NULL, change_to_json(&comparison->changes[i], true));
    json_put(object, "warnings", warnings_to_json(&comparison->warnings));
    return object;
}

static json_object *scaled_point_to_json(const struct scaled_point *scaled, size_t run_count)
{
    json_object *object = json_object_new_object();
    char *title =
        scaled->point && scaled->point->place.function ? point_title(scaled->point) : NULL;

    json_put_text(object, "name", scaled_point_name(scaled));
    if (title)
        json_put_text(object, "short_name", title);
    free(title);
    json_object *steps = json_put(object, "steps", json_object_new_array());
    for (size_t run = 0; run < run_count; run++) {
        json_object *step = json_put(steps, NULL, json_object_new_object());

        json_put_real(step, "seconds", scaled->steps[run].seconds);
        json_put_real(step, "speedup", scaled->steps[run].speedup);
        json_put_real(step, "efficiency", scaled->steps[run].efficiency);
    }
    if (*scaled->obstacle)
        json_put_text(object, "obstacle", scaled->obstacle);
    return object;
}

json_object *scaling_to_json(const struct sized_run *runs, size_t run_count,
                             const struct scaling *scaling)
{
    json_object *object = json_object_new_object();
    json_object *list = json_put(object, "runs", json_object_new_array());
    json_object *points = json_put(object, "points", json_object_new_array());

    for (size_t i = 0; i < run_count; i++)
        json_put_real(json_put(list, NULL, stored_run_to_json(runs[i].stored)), "busy_threads",
                      runs[i].threads);
    for (size_t i = 0; i < scaling->count; i++)
        json_put(points, NULL, scaled_point_to_json(&scaling->items[i], run_count));
    return object;
}
