#include "cli/runs/results.h"

#include "common/base/array.h"
#include "common/base/text.h"
#include "common/console/log.h"
#include "common/files/folder.h"

enum { CANDIDATES_SHOWN = 5 };

void warnings_log(struct warnings *warnings)
{
    for (size_t i = 0; i < warnings->count; i++)
        log_warning("%s", warnings->items[i]);
    warnings_free(warnings);
}

void warn_of_flaw(const struct stored_run *run)
{
    if (*run->flaw)
        log_warning("%s/" APPLICATIONS_FILE ":%zu: %s", run->folder, run->line, run->flaw);
}

int results_open(const struct results_options *options, struct results *results)
{
    struct catalog *catalog = &results->catalog;
    struct warnings warnings = { 0 };

    *results = (struct results){ .root = options->results_dir
                                             ? strdup(options->results_dir)
                                             : results_prepare_root(NULL, "--results-dir") };
    if (!results->root)
        return -ENOENT;
    catalog_init(catalog, results->root);
    catalog->only_machine = options->machine_name;
    int result = catalog_refresh(catalog);
    if (result == 0)
        result = run_list_make(catalog, &results->runs);
    if (result) {
        log_error("cannot read the results folder %s: %s; name another with --results-dir",
                  results->root, strerror(-result));
        return result;
    }
    if (options->machine_name && catalog->machine_count == 0) {
        log_error("%s has no machine '%s'; give --machine-name one of its subfolders",
                  results->root, options->machine_name);
        return -ENOENT;
    }
    for (size_t i = 0; i < catalog->machine_count; i++)
        followed_file_warn(&catalog->machines[i]->runs_file, false, &warnings);
    warnings_log(&warnings);
    return 0;
}

void results_close(struct results *results)
{
    free(results->runs.items);
    catalog_clear(&results->catalog);
    free(results->root);
}

static void explain_ambiguity(const struct run_list *runs, const char *prefix)
{
    size_t matches = 0;

    for (size_t i = 0; i < runs->count; i++)
        matches += text_starts_with(runs->items[i]->id, prefix);
    log_error("'%s' is ambiguous: %zu ids start with it; give more digits, or --machine-name",
              prefix, matches);
    for (size_t i = 0, shown = 0; i < runs->count && shown < CANDIDATES_SHOWN; i++) {
        const struct stored_run *run = runs->items[i];

        if (text_starts_with(run->id, prefix)) {
            log_hint("%s is %s of %s, on %s", run->id, run->name, run->date, run->machine);
            shown++;
        }
    }
}

const struct stored_run *results_find(const struct results *results, const char *name)
{
    const struct stored_run *found;
    int result = run_list_find(&results->runs, name, &found);

    if (result == 0)
        return found;
    if (result == -ENOTUNIQ)
        explain_ambiguity(&results->runs, name);
    else if (results->runs.count)
        log_error("%s has no run '%s'; 'carm runs' lists the names and ids", results->root, name);
    else
        log_error("%s has no runs; store one with 'carm profile -- COMMAND', or name the folder "
                  "above the machines' folders with --results-dir",
                  results->root);
    return NULL;
}

struct opened_run *results_open_run(const struct stored_run *stored)
{
    struct opened_run *run = opened_run_new(stored);

    if (!run) {
        log_error("out of memory");
        return NULL;
    }
    if (opened_run_rows_problem(run))
        log_warning("cannot read " RAW_ROWS_PATH ": %s; only the points as profiled are left",
                    stored->folder, stored->id, opened_run_rows_problem(run));
    return run;
}

const struct view *results_view(struct opened_run *run, enum aggregation aggregation)
{
    const struct stored_run *stored = opened_run_stored(run);
    const char *name = aggregation_names[aggregation] ?: "MODE";
    const struct view *view;
    int result = opened_run_view(run, aggregation, &view);

    if (result == -ENODATA && aggregation == AGGREGATE_INCLUSIVE) {
        complain_of_missing_stacks(run);
    } else if (result == -ENODATA && opened_run_traits(run).has_rows) {
        log_error("run %s of %s was not counted by %s", stored->id, stored->name, name);
        log_hint("profile it with --backend dbi --aggregation %s", name);
    } else if (result == -ENODATA) {
        log_error("run %s of %s has no raw rows, so its points are only by %s", stored->id,
                  stored->name, stored->aggregation);
        log_hint("give --aggregation %s, or profile it again with carm", stored->aggregation);
    } else if (result == -ENOMEM) {
        log_error("out of memory; choose a coarser --aggregation");
    } else if (result) {
        log_error("cannot read run %s of %s: %s; 'carm runs' shows whether it is still there",
                  stored->id, stored->name, strerror(-result));
    }
    return view;
}

int results_open_code(struct opened_run *run, const struct roofs *roofs, struct run_code *code)
{
    int result = run_code_open(run, roofs, code);

    if (result == -ENODATA)
        complain_of_missing_stacks(run);
    else if (result)
        log_error("cannot read the calls of run %s: %s", opened_run_stored(run)->id,
                  strerror(-result));
    return result;
}

void complain_of_missing_stacks(const struct opened_run *run)
{
    log_error("run %s has no call stacks", opened_run_stored(run)->id);
    log_hint("profile it again with this carm and a backend other than perf, for at least 0.1 s of "
             "CPU time");
}
