#include "cli/compare/scaling.h"

#include "cli/formats/csv_writer.h"
#include "cli/formats/table.h"
#include "common/analysis/default_view.h"
#include "common/analysis/scaling.h"
#include "common/base/array.h"
#include "common/console/log.h"
#include "common/files/json.h"

#define SHOWN_SHARE_MIN 0.01

enum { NAME_COLUMN_MAX = 40 };

struct scaled_run {
    struct opened_run *opened;
    const struct view *view;
    struct roofs roofs;
    double threads; /* that it kept busy; all of them for a record without raw rows */
};

struct study {
    struct scaled_run runs[SCALING_RUNS_MAX];
    size_t run_count;
    struct scaling scaling;
};

static const char *name_of(const struct scaled_point *scaled)
{
    return scaled->point ? scaled->point->name : WHOLE_RUN_NAME;
}

static bool is_notable(const struct study *study, const struct scaled_point *scaled)
{
    bool is_so = false;

    for (size_t run = 0; run < study->run_count; run++)
        is_so |= scaled->steps[run].seconds >= SHOWN_SHARE_MIN * study->runs[run].view->total_s;
    return is_so;
}

static void add_row(struct table *table, const struct study *study,
                    const struct scaled_point *scaled)
{
    char *title = scaled->point ? point_title(scaled->point) : NULL;

    table_add(table, "%s", phrase_for_name(title ?: name_of(scaled), NAME_COLUMN_MAX).text);
    free(title);
    table_add(table, "%s", phrase_for_seconds(scaled->steps[0].seconds).text);
    for (const struct scaling_step *step = scaled->steps + 1;
         step < scaled->steps + study->run_count; step++) {
        if (isnan(step->speedup))
            table_add(table, "n/a");
        else
            table_add(table, "%.2fx %3.0f%%", step->speedup, 100 * step->efficiency);
    }
    table_add(table, "%s", scaled->obstacle);
}

static int write_text(FILE *file, const void *context)
{
    const struct study *study = context;
    char alignments[SCALING_RUNS_MAX + 3] = "l";
    struct table table = { .alignments = alignments };

    memset(alignments + 1, 'r', study->run_count);
    alignments[study->run_count + 1] = 'l';
    table_add(&table, "Busy threads:");
    for (size_t run = 0; run < study->run_count; run++)
        table_add(&table, "%.0f", study->runs[run].threads);
    table_add(&table, "What stops it");
    for (size_t i = 0; i < study->scaling.count; i++) {
        if (is_notable(study, &study->scaling.items[i]))
            add_row(&table, study, &study->scaling.items[i]);
    }
    int result = table_print(&table, file);
    fputc('\n', file);
    paragraph_print(file, 2,
                    "The first column has the time, and the others the speed-up over that and the "
                    "efficiency. The points that lose most time in the largest run come first.");
    return result;
}

static int write_json(FILE *file, const void *context)
{
    const struct study *study = context;
    json_object *object = json_object_new_object(),
                *runs = json_put(object, "runs", json_object_new_array());
    json_object *points = json_put(object, "points", json_object_new_array());

    for (const struct scaled_run *run = study->runs; run < study->runs + study->run_count; run++)
        json_put_real(json_put(runs, NULL, stored_run_to_json(opened_run_stored(run->opened))),
                      "busy_threads", run->threads);
    for (size_t i = 0; i < study->scaling.count; i++) {
        const struct scaled_point *scaled = &study->scaling.items[i];
        json_object *point = json_put(points, NULL, json_object_new_object());

        json_put_text(point, "name", name_of(scaled));
        json_object *steps = json_put(point, "steps", json_object_new_array());
        for (size_t run = 0; run < study->run_count; run++) {
            json_object *step = json_put(steps, NULL, json_object_new_object());

            json_put_real(step, "seconds", scaled->steps[run].seconds);
            json_put_real(step, "speedup", scaled->steps[run].speedup);
            json_put_real(step, "efficiency", scaled->steps[run].efficiency);
        }
        if (*scaled->obstacle)
            json_put_text(point, "obstacle", scaled->obstacle);
    }
    return output_json(file, object);
}

static int write_csv(FILE *file, const void *context)
{
    const struct study *study = context;
    struct csv_writer csv = { .file = file };

    csv_put_row(&csv, (const char *[]){ "name", "busy_threads", "seconds", "speedup", "efficiency",
                                        "obstacle", NULL });
    for (size_t i = 0; i < study->scaling.count; i++) {
        const struct scaled_point *scaled = &study->scaling.items[i];

        for (size_t run = 0; run < study->run_count; run++) {
            csv_put_text(&csv, name_of(scaled));
            csv_put_number(&csv, study->runs[run].threads);
            csv_put_number(&csv, scaled->steps[run].seconds);
            csv_put_number(&csv, scaled->steps[run].speedup);
            csv_put_number(&csv, scaled->steps[run].efficiency);
            csv_put_text(&csv, run + 1 == study->run_count ? scaled->obstacle : NULL);
            csv_end_row(&csv);
        }
    }
    return 0;
}

static int add_run(struct study *study, const struct results *results, const char *name,
                   enum aggregation *aggregation)
{
    const struct stored_run *stored = results_find(results, name);

    if (!stored)
        return -ENOENT;
    struct scaled_run *run = &study->runs[study->run_count++];
    run->opened = results_open_run(stored);
    if (!run->opened || stored_machine_roofs(catalog_machine_of(&results->catalog, stored), stored,
                                             NULL, &run->roofs))
        return -ENOMEM;
    const struct run_traits traits = opened_run_traits(run->opened);
    if (*aggregation == NO_AGGREGATION)
        *aggregation = default_aggregation(&traits);
    if (stored->is_incomplete)
        log_warning("run %s is incomplete, so its times may be too short", stored->id);
    run->view = results_view(run->opened, *aggregation);
    if (!run->view)
        return -ENODATA;
    run->threads = isnan(run->view->busy_threads) ? stored->threads : run->view->busy_threads;
    if (run->threads > 0)
        return 0;
    log_error("run %s does not say how many threads it had; profile it with carm", stored->id);
    return -ENODATA;
}

static int compare_sizes(const void *left, const void *right)
{
    const struct scaled_run *a = left, *b = right;

    return COMPARE(a->threads, b->threads);
}

static int analyse_and_write(struct study *study, enum listing_format format)
{
    static output_writer *const writers[LISTING_FORMAT_COUNT] = { write_text, write_json,
                                                                  write_csv };
    struct sized_run analyses[SCALING_RUNS_MAX];

    qsort(study->runs, study->run_count, sizeof(*study->runs), compare_sizes);
    if (compare_sizes(&study->runs[0], &study->runs[study->run_count - 1]) == 0) {
        log_error("all of these runs kept %.0f thread(s) busy, so there is no scaling to show",
                  study->runs[0].threads);
        log_hint("profile the program with different numbers of threads or ranks; two runs without "
                 "--scaling give their changes");
        return -EINVAL;
    }
    for (size_t run = 0; run < study->run_count; run++)
        analyses[run] =
            (struct sized_run){ analysis_of(study->runs[run].view, &study->runs[run].roofs, 0),
                                study->runs[run].threads };
    int result = scaling_make(analyses, study->run_count, &study->scaling);
    if (result == 0)
        result = output_deliver(NULL, writers[format], study);
    free(study->scaling.items);
    return result;
}

int scaling_compare(const struct results *results, char **names, size_t count,
                    enum aggregation aggregation, enum listing_format format)
{
    struct study study = { 0 };
    int result = 0;

    for (size_t i = 0; result == 0 && i < count; i++)
        result = add_run(&study, results, names[i], &aggregation);
    if (result == 0)
        result = analyse_and_write(&study, format);
    if (result == -ENOMEM)
        log_error("out of memory; choose a coarser --aggregation");
    for (size_t run = 0; run < study.run_count; run++) {
        roofs_free(&study.runs[run].roofs);
        opened_run_free(study.runs[run].opened);
    }
    return result;
}
