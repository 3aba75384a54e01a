/* CSV files: carm-roofline's layout for roofs, and a row for each measurement of the other tests.
 */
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

/* What is missing stays empty. */
static void print_number(FILE *file, double number)
{
    fputc(',', file);
    if (isfinite(number))
        fprintf(file, "%.*g", DIGITS, number);
}

static void print_roofline_header(FILE *file, const struct results *results)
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

static void print_roof(FILE *file, const struct results *results, const struct job *first,
                       struct access_pattern pattern)
{
    struct legacy_roof roof = { .timestamp = results->timestamp,
                                .isa = first->kernel.isa,
                                .type = first->kernel.type,
                                .threads = first->threads,
                                .pattern = pattern,
                                .is_interleaved = results->request->interleaved_cpus };

    for (const struct job *job = first;
         job < jobs_end(results->jobs) && job_shares_roof(job, first); job++) {
        struct legacy_rate rate = { job_rate(job), job_per_cycle(job, job_instructions(job)) };

        if (job_is_arithmetic(job)) {
            roof.peaks[job->kernel.operation] = rate;
        } else if (access_pattern_equal(job->kernel.pattern, pattern)) {
            rate.per_cycle *= job->threads;
            roof.levels[job->level] = rate;
            if (job->level == LEVEL_DRAM)
                roof.dram_bytes = (double)job->size_bytes;
        }
    }
    legacy_put_roof(&(struct csv_writer){ .file = file }, &roof, DIGITS);
}

static void print_measurement(FILE *file, const struct results *results, const struct job *job)
{
    const struct kernel *kernel = &job->kernel;
    double passes_per_ns = job->threads / job->timing.pass_s[0] / 1e9;

    legacy_put_date(&(struct csv_writer){ .file = file }, results->timestamp);
    fprintf(file, ",%s,%s,%u,%s,", isa_names[kernel->isa], data_type_names[kernel->type],
            job->threads, job_is_memory(job) ? "" : operation_names[kernel->operation]);
    if (job_is_arithmetic(job))
        fputs(",,,,", file);
    else
        fprintf(file, "%s,%u,%u,%s,%" PRIu64, roof_level_names[job->level], kernel->pattern.loads,
                kernel->pattern.stores, kernel->pattern.in_place ? "Yes" : "No", job->size_bytes);
    print_number(file, job_is_memory(job) ? NAN : (double)job_operations(job) * passes_per_ns);
    print_number(file, job_is_arithmetic(job) ? NAN : (double)job_bytes(job) * passes_per_ns);
    print_number(file, job_spread(job));
    fputc('\n', file);
}

static int append_rows(const struct results *results, const char *path)
{
    const struct request *request = results->request;
    struct stat status;
    bool is_new = stat(path, &status) != 0 || status.st_size == 0;
    struct lines lines;

    if (!lines_open(&lines))
        return -ENOMEM;
    if (is_new && request->test == TEST_ROOFLINE)
        print_roofline_header(lines.file, results);
    else if (is_new)
        fputs("Date,ISA,Type,Threads,Operation,Level,Loads,Stores,In Place,Bytes per Thread,GOP/s,"
              "GB/s,Spread\n",
              lines.file);
    for (const struct job *job = results->jobs->items; job < jobs_end(results->jobs); job++) {
        if (request->test != TEST_ROOFLINE) {
            print_measurement(lines.file, results, job);
        } else if (job == results->jobs->items || !job_shares_roof(job, job - 1)) {
            for (size_t i = 0; i < request->patterns.count; i++)
                print_roof(lines.file, results, job, request->patterns.items[i]);
        }
    }
    return lines_append(&lines, path, 0);
}

/* The lock on the folder keeps two runs that end together from both writing the header. */
int output_append_csv(const struct results *results, const char *path)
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
