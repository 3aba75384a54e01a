/* CSV files: carm-roofline's layout for roofs, and a row for each measurement of other tests. */
#include <fcntl.h>
#include <inttypes.h>
#include <libgen.h>
#include <math.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cli/bench/output/lines.h"
#include "cli/bench/output/output.h"
#include "cli/convert/legacy.h"

enum { DIGITS = 6 };

/* The files' columns are fixed, so this word takes the place of the figure that follows a doubtful
 * rate: its instructions per cycle, or its spread. No reader of roofs uses those. */
#define DOUBTFUL "doubtful"

/* What is missing stays empty. */
static void print_number(FILE *file, double number)
{
    fputc(',', file);
    if (isfinite(number))
        fprintf(file, "%.*g", DIGITS, number);
}

static void print_roofline_header(FILE *file, const struct bench_results *results)
{
    const struct machine *machine = results->machine;
    struct csv_writer csv = { .file = file };
    char sizes[LEGACY_CACHE_COUNT][24] = { "" };

    for (size_t i = 0; i < LEGACY_CACHE_COUNT && i + 1 < machine->level_count; i++)
        snprintf(sizes[i], sizeof(sizes[i]), "%" PRIu64, machine->levels[i].size_bytes >> 10);
    const char *const cache_kib[] = { sizes[0], sizes[1], sizes[2] };
    csv_put_row(&csv, legacy_preamble_new(results->name, cache_kib).cells);
    csv_put_row(&csv, roofline_headers);
}

/* Instructions per cycle that are infinite stand for DOUBTFUL. */
static void print_roof_rows(FILE *file, const struct legacy_roof *roof)
{
    static const char infinite[] = ",inf";
    struct lines rows;

    if (lines_open(&rows) != 0)
        return;
    legacy_put_roof(&(struct csv_writer){ .file = rows.file }, roof, DIGITS);
    fclose(rows.file);
    const char *rest = rows.text;
    for (const char *cell; (cell = strstr(rest, infinite)); rest = cell + strlen(infinite))
        fprintf(file, "%.*s," DOUBTFUL, (int)(cell - rest), rest);
    fputs(rest, file);
    free(rows.text);
}

/* A row has no place for a rate that is withheld, so it is then left out. */
static void print_roof(FILE *file, const struct bench_results *results,
                       const struct measurement *first, struct access_pattern pattern)
{
    struct legacy_roof roof = { .timestamp = results->timestamp,
                                .isa = first->kernel.isa,
                                .type = first->kernel.type,
                                .threads = first->threads,
                                .pattern = pattern,
                                .is_interleaved = results->config->interleaved_cpus };

    for (const struct measurement *measurement = first;
         measurement < measurements_end(results->measurements) &&
         measurement_shares_roof(measurement, first);
         measurement++) {
        struct legacy_rate rate = { measurement_rate(measurement),
                                    measurement_per_cycle(measurement,
                                                          measurement_instructions(measurement)) };

        if (measurement->is_withheld && !measurement->kernel.pattern.in_place &&
            measurement->kernel.operation != OP_FMA_ADD)
            return;
        if (*measurement->doubt)
            rate.per_cycle = INFINITY;
        if (measurement_is_arithmetic(measurement)) {
            roof.peaks[measurement->kernel.operation] = rate;
        } else if (access_pattern_equal(measurement->kernel.pattern, pattern)) {
            rate.per_cycle *= measurement->threads;
            roof.levels[measurement->level] = rate;
            if (measurement->level == LEVEL_DRAM)
                roof.dram_bytes = (double)measurement->size_bytes;
        }
    }
    print_roof_rows(file, &roof);
}

static void print_measurement(FILE *file, const struct bench_results *results,
                              const struct measurement *measurement)
{
    const struct kernel *kernel = &measurement->kernel;
    double passes_per_ns = measurement->threads / measurement->timing.pass_s[0] / 1e9;

    legacy_put_date(&(struct csv_writer){ .file = file }, results->timestamp);
    fprintf(file, ",%s,%s,%u,%s,", isa_names[kernel->isa], data_type_names[kernel->type],
            measurement->threads,
            measurement_is_memory(measurement) ? "" : operation_names[kernel->operation]);
    if (measurement_is_arithmetic(measurement))
        fputs(",,,,", file);
    else
        fprintf(file, "%s,%u,%u,%s,%" PRIu64, roof_level_names[measurement->level],
                kernel->pattern.loads, kernel->pattern.stores,
                kernel->pattern.in_place ? "Yes" : "No", measurement->size_bytes);
    print_number(file, measurement_is_memory(measurement)
                           ? NAN
                           : (double)measurement_operations(measurement) * passes_per_ns);
    print_number(file, measurement_is_arithmetic(measurement)
                           ? NAN
                           : (double)measurement_bytes(measurement) * passes_per_ns);
    if (*measurement->doubt)
        fputs("," DOUBTFUL, file);
    else
        print_number(file, timing_spread(&measurement->timing));
    fputc('\n', file);
}

static int append_rows(const struct bench_results *results, const char *path)
{
    const struct benchmark_config *config = results->config;
    struct stat status;
    bool is_new = stat(path, &status) != 0 || status.st_size == 0;
    struct lines lines;

    if (lines_open(&lines) != 0)
        return -ENOMEM;
    if (is_new && config->test == TEST_ROOFLINE)
        print_roofline_header(lines.file, results);
    else if (is_new)
        fputs("Date,ISA,Type,Threads,Operation,Level,Loads,Stores,In Place,Bytes per Thread,GOP/s,"
              "GB/s,Spread\n",
              lines.file);
    FOR_EACH_MEASUREMENT (measurement, results->measurements) {
        if (config->test != TEST_ROOFLINE) {
            print_measurement(lines.file, results, measurement);
        } else if (measurement == results->measurements->items ||
                   !measurement_shares_roof(measurement, measurement - 1)) {
            for (size_t i = 0; i < config->patterns.count; i++)
                print_roof(lines.file, results, measurement, config->patterns.items[i]);
        }
    }
    return lines_append(&lines, path, 0);
}

/* The lock on the folder keeps two runs that end together from both writing the header. */
int output_append_csv(const struct bench_results *results, const char *path)
{
    char *copy = strdup(path);
    int folder = copy ? open(dirname(copy), O_RDONLY | O_DIRECTORY | O_CLOEXEC) : -1;

    if (folder >= 0)
        flock(folder, LOCK_EX);
    int result = append_rows(results, path);
    if (folder >= 0)
        close(folder);
    free(copy);
    return result;
}
