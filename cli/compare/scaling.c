#include "cli/compare/scaling.h"

#include "cli/formats/csv_writer.h"
#include "cli/formats/table.h"
#include "common/analysis/default_view.h"
#include "common/analysis/to_json.h"
#include "common/base/array.h"
#include "common/console/log.h"

enum { NAME_COLUMN_MAX = 40 };

struct study {
    struct opened_run *opened[SCALING_RUNS_MAX]; /* these two keep the order of the names */
    struct roofs roofs[SCALING_RUNS_MAX];
    struct sized_run runs[SCALING_RUNS_MAX];
    size_t run_count;
    struct scaling scaling;
};

static void add_row(struct table *table, const struct study *study,
                    const struct scaled_point *scaled)
{
    char *title = scaled->point ? point_title(scaled->point) : NULL;

    table_add(table, "%s",
              phrase_for_name(title ?: scaled_point_name(scaled), NAME_COLUMN_MAX).text);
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
        if (scaled_point_is_notable(&study->scaling.items[i], study->runs, study->run_count))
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

    return output_json(file, scaling_to_json(study->runs, study->run_count, &study->scaling));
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
            csv_put_text(&csv, scaled_point_name(scaled));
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
    size_t index = study->run_count++;
    struct opened_run *opened = study->opened[index] = results_open_run(stored);
    if (!opened || stored_machine_roofs(catalog_machine_of(&results->catalog, stored), stored, NULL,
                                        &study->roofs[index]))
        return -ENOMEM;
    const struct run_traits traits = opened_run_traits(opened);
    if (*aggregation == NO_AGGREGATION)
        *aggregation = default_aggregation(&traits);
    if (stored->is_incomplete)
        log_warning("run %s is incomplete, so its times may be too short", stored->id);
    const struct view *view = results_view(opened, *aggregation);
    if (!view)
        return -ENODATA;
    study->runs[index] = sized_run_of(stored, view, &study->roofs[index]);
    if (study->runs[index].threads > 0)
        return 0;
    log_error("run %s does not say how many threads it had; profile it with carm", stored->id);
    return -ENODATA;
}

static int analyse_and_write(struct study *study, enum listing_format format)
{
    static output_writer *const writers[LISTING_FORMAT_COUNT] = { write_text, write_json,
                                                                  write_csv };

    sized_runs_sort(study->runs, study->run_count);
    if (!sized_runs_differ(study->runs, study->run_count)) {
        log_error("all of these runs kept %.0f thread(s) busy, so there is no scaling to show",
                  study->runs[0].threads);
        log_hint("profile the program with different numbers of threads or ranks; two runs without "
                 "--scaling give their changes");
        return -EINVAL;
    }
    int result = scaling_make(study->runs, study->run_count, &study->scaling);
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
        roofs_free(&study.roofs[run]);
        opened_run_free(study.opened[run]);
    }
    return result;
}
