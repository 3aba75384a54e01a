/* The results for a person to read. */
#include <math.h>
#include <stdlib.h>
#include <sys/param.h>

#include "cli/bench/output/output.h"
#include "common/base/text.h"
#include "common/console/units.h"

enum { COLUMN_MAX = 256 };

static void print_number(int width, int decimals, double number)
{
    if (isfinite(number))
        printf(" %*.*f", width, decimals, number);
    else
        printf(" %*s", width, "n/a");
}

static void print_roof_header(void)
{
    printf("  %-10s %-4s %7s", "ISA", "Type", "Threads");
}

static void print_roof_key(const struct measurement *measurement)
{
    printf("  %-10s %-4s %7u", isa_names[measurement->kernel.isa],
           data_type_names[measurement->kernel.type], measurement->threads);
}

static const char *operation_unit(const struct benchmark_config *config)
{
    return config->types >> TYPE_I8 ? "GOP/s" : "GFLOP/s";
}

static void print_details(const struct bench_results *results)
{
    bool is_mixed = results->config->test == TEST_MIXED;

    print_roof_header();
    printf("  %-18s %9s", "Kernel", "Data");
    if (is_mixed)
        printf(" %9s %9s", "FLOP/Byte", operation_unit(results->config));
    else
        printf(" %9s", "GB/s");
    printf(" %9s %8s\n", "per cycle", "Spread %");
    FOR_EACH_MEASUREMENT (measurement, results->measurements) {
        print_roof_key(measurement);
        printf("  %-18s %9s", measurement_title(measurement).text,
               size_format(measurement->size_bytes).text);
        if (is_mixed)
            print_number(9, 4, measurement_intensity(measurement));
        print_number(9, 2, measurement_rate(measurement) / 1e9);
        print_number(9, 2, measurement_per_cycle(measurement, measurement_work(measurement)));
        print_number(8, 1, 100 * timing_spread(&measurement->timing));
        puts(*measurement->doubt ? "?" : "");
    }
}

/* A table with a row for each ISA, type and thread count. */
struct section {
    const char *title;
    bool is_memory, in_place;
};

static bool is_in(struct section section, const struct measurement *measurement)
{
    return measurement_is_memory(measurement) == section.is_memory &&
           measurement->kernel.pattern.in_place == section.in_place;
}

/* In place, the better of the patterns stands for its level. */
static bool shares_column(const struct measurement *a, const struct measurement *b)
{
    return a->kernel.operation == b->kernel.operation && a->level == b->level &&
           (a->kernel.pattern.in_place ||
            access_pattern_equal(a->kernel.pattern, b->kernel.pattern));
}

static size_t find_columns(const struct measurements *measurements, struct section section,
                           const struct measurement **columns)
{
    size_t count = 0;

    for (const struct measurement *measurement = measurements->items;
         measurement < measurements_end(measurements) && count < COLUMN_MAX; measurement++) {
        bool is_new = is_in(section, measurement);

        for (size_t i = 0; i < count; i++)
            is_new &= !shares_column(columns[i], measurement);
        if (is_new)
            columns[count++] = measurement;
    }
    return count;
}

static void print_cell(const struct measurements *measurements, struct section section,
                       const struct measurement *row, const struct measurement *column)
{
    const struct measurement *best = NULL;
    char cell[64] = "-", per_cycle[24] = "";

    for (const struct measurement *measurement = row;
         measurement < measurements_end(measurements) && measurement_shares_roof(measurement, row);
         measurement++) {
        if (is_in(section, measurement) && shares_column(measurement, column) &&
            (!best || measurement_rate(measurement) > measurement_rate(best)))
            best = measurement;
    }
    if (best) {
        double ratio = measurement_per_cycle(best, measurement_work(best));

        snprintf(cell, sizeof(cell), "%.*f%c", measurement_rate(best) < 1e9 ? 3 : 1,
                 measurement_rate(best) / 1e9, *best->doubt ? '?' : ' ');
        if (isfinite(ratio))
            snprintf(per_cycle, sizeof(per_cycle), "(%.1f)", ratio);
    }
    printf(" %8s%-6s", cell, per_cycle);
}

static void print_section(const struct measurements *measurements, struct section section)
{
    const struct measurement *columns[COLUMN_MAX];
    size_t count = find_columns(measurements, section, columns);

    if (count == 0)
        return;
    printf("%s\n", section.title);
    print_roof_header();
    for (size_t i = 0; i < count; i++)
        printf(" %*s", i ? 14 : 8,
               section.in_place ? roof_level_names[columns[i]->level]
                                : measurement_title(columns[i]).text);
    putchar('\n');
    FOR_EACH_MEASUREMENT (row, measurements) {
        if (row != measurements->items && measurement_shares_roof(row, row - 1))
            continue;
        print_roof_key(row);
        for (size_t i = 0; i < count; i++)
            print_cell(measurements, section, row, columns[i]);
        putchar('\n');
    }
    putchar('\n');
}

static void print_heading(const struct bench_results *results)
{
    char *name = text_for_terminal(results->name);
    double clock_hz = 0;

    FOR_EACH_MEASUREMENT (measurement, results->measurements)
        clock_hz = MAX(clock_hz, measurement->timing.clock_hz);
    printf("\n%s, at %s%.2f GHz (%s)\n\n", name ?: "",
           results->config->frequency_hz > 0 ? "" : "up to ", clock_hz / 1e9,
           results->config->frequency_hz > 0 ? "given" : "measured");
    free(name);
}

static bool has_doubts(const struct bench_results *results)
{
    bool found = measurements_have_doubts(results->measurements);

    for (size_t i = 0; results->rates && i < MACHINE_RATE_COUNT; i++)
        found |= *machine_rate_at(results->rates, i)->doubt != '\0';
    return found;
}

void output_print_table(const struct bench_results *results)
{
    const struct measurements *measurements = results->measurements;
    char peaks[80];

    print_heading(results);
    if (results->config->test == TEST_MIXED || results->config->test == TEST_SWEEP) {
        print_details(results);
        putchar('\n');
    } else {
        snprintf(peaks, sizeof(peaks), "Peak in %s (operations per cycle and thread)",
                 operation_unit(results->config));
        print_section(measurements, (struct section){ .title = peaks });
        print_section(
            measurements,
            (struct section){ "Bandwidth in GB/s (bytes per cycle and thread), by loads:stores",
                              true, false });
        print_section(measurements,
                      (struct section){ "Bandwidth of updates in place", true, true });
    }
    if (results->rates)
        output_print_rates(results->rates);
    if (has_doubts(results))
        puts("A figure with ? is doubtful.\n");
    fflush(stdout);
}

void output_list_measurements(const struct benchmark_config *config,
                              const struct topology *topology,
                              const struct measurements *measurements)
{
    if (config->verbosity < LOG_RESULTS)
        return;
    FOR_EACH_MEASUREMENT (measurement, measurements) {
        if (measurement == measurements->items || measurement->threads != measurement[-1].threads) {
            printf("On CPU%s", measurement->threads > 1 ? "s" : "");
            for (uint32_t i = 0; i < measurement->threads; i++)
                printf(" %u", topology->cpus[i].number);
            putchar('\n');
        }
        printf("  kernel_%-4zu %s %s %s", measurement->function, isa_names[measurement->kernel.isa],
               data_type_names[measurement->kernel.type], measurement_title(measurement).text);
        if (!measurement_is_arithmetic(measurement))
            printf(", %s a thread, %s", size_format(measurement->size_bytes).text,
                   layout_names[measurement->kernel.layout]);
        if (measurement->intensity > 0)
            printf(", %.3g FLOP/Byte", measurement->intensity);
        putchar('\n');
    }
    fflush(stdout);
    if (!config->isas)
        log_info("a real run leaves out the ISAs that the CPU lacks");
    if (!config->keep_artifacts)
        log_info("add --keep-artifacts to read the generated code");
}
