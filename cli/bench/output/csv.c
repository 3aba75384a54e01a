/* CSV files: carm-roofline's layout for roofs, and a row for each measurement of the other tests.
 */
#include <inttypes.h>
#include <math.h>
#include <string.h>
#include <sys/stat.h>

#include "cli/bench/output/lines.h"
#include "cli/bench/output/output.h"
#include "cli/convert/legacy.h"
#include "cli/formats/csv_writer.h"

/* What is missing stays empty. */
static void print_number(FILE *file, double number)
{
    fputc(',', file);
    if (isfinite(number))
        fprintf(file, "%.6g", number);
}

static void print_date(FILE *file, const struct results *results)
{
    fprintf(file, "%.10s %.8s", results->timestamp, results->timestamp + strlen("2000-01-01T"));
}

static void print_roofline_header(FILE *file, const struct results *results)
{
    const struct machine *machine = results->machine;
    struct csv_writer writer = { .file = file };

    csv_put_text(&writer, "Name:");
    csv_put_text(&writer, results->name);
    for (size_t i = 0; i < 3; i++) {
        fprintf(file, ",L%zu Size:,", i + 1);
        if (i + 1 < machine->level_count)
            fprintf(file, "%" PRIu64, machine->levels[i].size_bytes >> 10);
    }
    fputs(",,L1,L1,L2,L2,L3,L3,DRAM,DRAM,FP,FP,FP FMA,FP_FMA", file);
    csv_end_row(&writer);
    csv_put_row(&writer, roofline_headers);
}

struct roofline_row {
    const struct job *any, *levels[LEVEL_COUNT], *operations[OP_COUNT];
};

static void print_rate(FILE *file, const struct job *job)
{
    print_number(file, job ? job_rate(job) / 1e9 : NAN);
    print_number(file, job ? job_per_cycle(job, job_instructions(job)) *
                                 (job_is_memory(job) ? job->threads : 1)
                           : NAN);
}

static void print_roofline_row(FILE *file, const struct results *results,
                               const struct roofline_row *row, struct access_pattern pattern,
                               enum operation operation)
{
    const struct kernel *kernel = &row->any->kernel;

    print_date(file, results);
    fprintf(file, ",%s,%s,%u,%u,%u,%s,", name_to_legacy(isa_names[kernel->isa]),
            name_to_legacy(data_type_names[kernel->type]), row->any->threads, pattern.loads,
            pattern.stores, results->request->interleaved_cpus ? "Yes" : "No");
    if (row->levels[LEVEL_DRAM])
        fprintf(file, "%" PRIu64, row->levels[LEVEL_DRAM]->size_bytes);
    fprintf(file, ",%s", operation_names[operation]);
    for (size_t i = 0; i < LEGACY_LEVEL_COUNT; i++)
        print_rate(file, row->levels[legacy_levels[i]]);
    print_rate(file, row->operations[operation]);
    print_rate(file, row->operations[OP_FMA]);
    fputc('\n', file);
}

/* A row has room for one operation beside FMA. */
static void print_roof(FILE *file, const struct results *results, const struct job *first,
                       struct access_pattern pattern)
{
    struct roofline_row row = { .any = first };
    bool is_printed = false;

    for (const struct job *job = first;
         job < jobs_end(results->jobs) && job_shares_roof(job, first); job++) {
        if (job_is_arithmetic(job))
            row.operations[job->kernel.operation] = job;
        else if (access_pattern_equal(job->kernel.pattern, pattern))
            row.levels[job->level] = job;
    }
    for (enum operation operation = 0; operation <= OP_FMA; operation++) {
        if (operation < OP_FMA ? row.operations[operation] != NULL : !is_printed) {
            print_roofline_row(file, results, &row, pattern, operation);
            is_printed = true;
        }
    }
}

static void print_measurement(FILE *file, const struct results *results, const struct job *job)
{
    const struct kernel *kernel = &job->kernel;
    double passes_per_ns = job->threads / job->timing.pass_s[0] / 1e9;

    print_date(file, results);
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

int output_append_csv(const struct results *results, const char *path)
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
