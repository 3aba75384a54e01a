/* Presents and stores finished measurements. */
#pragma once

#include "cli/bench/machine/topology.h"
#include "cli/bench/plan/config.h"
#include "cli/bench/plan/measurement.h"
#include "common/machine/name.h"
#include "common/roofs/rates.h"

struct bench_results {
    const struct benchmark_config *config;
    const struct machine *machine;
    const struct topology *topology;
    const struct measurements *measurements;
    const struct machine_rates *rates; /* NULL if they were not measured */
    uint64_t clock_limit_hz;           /* cpufreq's, or 0 */
    /* Set by output_prepare; the paths stay NULL if no file is wanted. */
    char name[256], timestamp[40];
    char *root, *folder;
};

/* These two return 0, or -errno after logging. */

/* Dates the run, and checks that its files can be written before time is spent on it. */
int output_prepare(struct bench_results *results);

/* In each format that was asked for; one that fails does not stop the others. */
int output_write(const struct bench_results *results);

void output_free(struct bench_results *results);

/* Sets is_withheld, once output_prepare has found the folder. */
void output_withhold_doubtful(const struct bench_results *results,
                              struct measurements *measurements);

/* Names what is doubtful, and says what to do. */
void output_warn_of_doubts(const struct bench_results *results);

/* On stdout. */
void output_print_table(const struct bench_results *results);
void output_print_rates(const struct machine_rates *rates);
void output_list_measurements(const struct benchmark_config *config,
                              const struct topology *topology,
                              const struct measurements *measurements);

/* Each returns 0 or -errno. */
int output_append_records(const struct bench_results *results, const char *path);
int output_append_csv(const struct bench_results *results, const char *path);
int output_draw_plot(const struct bench_results *results, const char *path);
