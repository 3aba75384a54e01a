/* The results folder, as the commands that read it take it from their options.
 * Functions that fail log the cause and the remedy, and return -errno or NULL. */
#pragma once

#include "common/listing/point_code.h"
#include "common/store/opened_run.h"
#include "common/store/run_names.h"

/* Where to look. Either may be NULL. */
struct results_options {
    const char *results_dir, *machine_name;
};

/* The two option rows of a command whose `type` has a `struct results_options results`. */
#define RESULTS_OPTIONS(type)                                                                      \
    { .name = "results-dir",                                                                       \
      .arg = "DIR",                                                                                \
      .help = "the results folder (default: ~/.local/share/carm)",                                 \
      .parse = cli_parse_path,                                                                     \
      .offset = offsetof(type, results.results_dir) },                                             \
    {                                                                                              \
        .name = "machine-name", .arg = "NAME", .help = "look only in this machine's folder",       \
        .parse = cli_parse_path, .offset = offsetof(type, results.machine_name)                    \
    }

/* The --aggregation row of a command whose `type` has an `enum aggregation aggregation`, which
 * starts as NO_AGGREGATION. */
#define AGGREGATION_OPTION(type)                                                                   \
    {                                                                                              \
        .name = "aggregation", .arg = "MODE",                                                      \
        .help = "what each point stands for: global, rank, thread,\n"                              \
                "region_merged, region_per_thread, function, loop,\n"                              \
                "library, or inclusive for functions with their callees\n"                         \
                "(default: as profiled; for global, the regions or else\n"                         \
                "the functions)",                                                                  \
        .parse = cli_parse_choice, .choices = aggregation_names,                                   \
        .offset = offsetof(type, aggregation)                                                      \
    }

struct results {
    char *root;
    struct catalog catalog;
    struct run_list runs;
};

/* Warns of lines that it skips. Either way the caller calls results_close. */
int results_open(const struct results_options *options, struct results *results);
void results_close(struct results *results);

/* The run that `name` means. Borrowed. */
const struct stored_run *results_find(const struct results *results, const char *name);

/* Warns if its raw rows cannot be used. The caller frees it. */
struct opened_run *results_open_run(const struct stored_run *stored);

/* As opened_run_view. */
const struct view *results_view(struct opened_run *run, enum aggregation aggregation);

/* As run_code_open. */
int results_open_code(struct opened_run *run, const struct roofs *roofs, struct run_code *code);

/* Says that the run has no sampled stacks, and how to get them. */
void complain_of_missing_stacks(const struct opened_run *run);

/* Warns if the run's record has a number or a date that cannot be read. */
void warn_of_flaw(const struct stored_run *run);

/* Logs them, and frees them. */
void warnings_log(struct warnings *warnings);
