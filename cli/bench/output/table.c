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

static void print_roof_key(const struct job *job)
{
    printf("  %-10s %-4s %7u", isa_names[job->kernel.isa], data_type_names[job->kernel.type],
           job->threads);
}

static const char *operation_unit(const struct request *request)
{
    return request->types >> TYPE_I8 ? "GOP/s" : "GFLOP/s";
}

static void print_details(const struct results *results)
{
    bool is_mixed = results->request->test == TEST_MIXED;

    print_roof_header();
    printf("  %-18s %9s", "Kernel", "Data");
    if (is_mixed)
        printf(" %9s %9s", "FLOP/Byte", operation_unit(results->request));
    else
        printf(" %9s", "GB/s");
    printf(" %9s %8s\n", "per cycle", "Spread %");
    for (const struct job *job = results->jobs->items; job < jobs_end(results->jobs); job++) {
        print_roof_key(job);
        printf("  %-18s %9s", job_title(job).text, size_format(job->size_bytes).text);
        if (is_mixed)
            print_number(9, 4, job_intensity(job));
        print_number(9, 2, job_rate(job) / 1e9);
        print_number(9, 2, job_per_cycle(job, is_mixed ? job_operations(job) : job_bytes(job)));
        print_number(8, 1, 100 * job_spread(job));
        puts(job_is_noisy(job) ? "?" : "");
    }
}

/* A table with a row for each ISA, type and thread count. */
struct section {
    const char *title;
    bool is_memory, in_place;
};

static bool is_in(struct section section, const struct job *job)
{
    return job_is_memory(job) == section.is_memory &&
           job->kernel.pattern.in_place == section.in_place;
}

/* In place, the better of the patterns stands for its level. */
static bool shares_column(const struct job *a, const struct job *b)
{
    return a->kernel.operation == b->kernel.operation && a->level == b->level &&
           (a->kernel.pattern.in_place ||
            access_pattern_equal(a->kernel.pattern, b->kernel.pattern));
}

static size_t find_columns(const struct jobs *jobs, struct section section,
                           const struct job **columns)
{
    size_t count = 0;

    for (const struct job *job = jobs->items; job < jobs_end(jobs) && count < COLUMN_MAX; job++) {
        bool is_new = is_in(section, job);

        for (size_t i = 0; i < count; i++)
            is_new &= !shares_column(columns[i], job);
        if (is_new)
            columns[count++] = job;
    }
    return count;
}

static void print_cell(const struct jobs *jobs, struct section section, const struct job *row,
                       const struct job *column)
{
    const struct job *best = NULL;
    char cell[64] = "-", per_cycle[24] = "";

    for (const struct job *job = row; job < jobs_end(jobs) && job_shares_roof(job, row); job++) {
        if (is_in(section, job) && shares_column(job, column) &&
            (!best || job_rate(job) > job_rate(best)))
            best = job;
    }
    if (best) {
        double ratio =
            job_per_cycle(best, section.is_memory ? job_bytes(best) : job_operations(best));

        snprintf(cell, sizeof(cell), "%.*f%c", job_rate(best) < 1e9 ? 3 : 1, job_rate(best) / 1e9,
                 job_is_noisy(best) ? '?' : ' ');
        if (isfinite(ratio))
            snprintf(per_cycle, sizeof(per_cycle), "(%.1f)", ratio);
    }
    printf(" %8s%-6s", cell, per_cycle);
}

static void print_section(const struct jobs *jobs, struct section section)
{
    const struct job *columns[COLUMN_MAX];
    size_t count = find_columns(jobs, section, columns);

    if (count == 0)
        return;
    printf("%s\n", section.title);
    print_roof_header();
    for (size_t i = 0; i < count; i++)
        printf(" %*s", i ? 14 : 8,
               section.in_place ? roof_level_names[columns[i]->level] : job_title(columns[i]).text);
    putchar('\n');
    for (const struct job *row = jobs->items; row < jobs_end(jobs); row++) {
        if (row != jobs->items && job_shares_roof(row, row - 1))
            continue;
        print_roof_key(row);
        for (size_t i = 0; i < count; i++)
            print_cell(jobs, section, row, columns[i]);
        putchar('\n');
    }
    putchar('\n');
}

static void print_heading(const struct results *results)
{
    char *name = text_for_terminal(results->name);
    double clock_hz = 0;

    for (const struct job *job = results->jobs->items; job < jobs_end(results->jobs); job++)
        clock_hz = MAX(clock_hz, job->timing.clock_hz);
    printf("\n%s, at %s%.2f GHz (%s)\n\n", name ?: "",
           results->request->frequency_hz > 0 ? "" : "up to ", clock_hz / 1e9,
           results->request->frequency_hz > 0 ? "given" : "measured");
    free(name);
}

void output_print_table(const struct results *results)
{
    const struct jobs *jobs = results->jobs;
    char peaks[80];

    print_heading(results);
    if (results->request->test == TEST_MIXED || results->request->test == TEST_SWEEP) {
        print_details(results);
        putchar('\n');
    } else {
        snprintf(peaks, sizeof(peaks), "Peak in %s (operations per cycle and thread)",
                 operation_unit(results->request));
        print_section(jobs, (struct section){ .title = peaks });
        print_section(jobs, (struct section){
                                "Bandwidth in GB/s (bytes per cycle and thread), by loads:stores",
                                true, false });
        print_section(jobs, (struct section){ "Bandwidth of updates in place", true, true });
    }
    fflush(stdout);
}

void output_list_jobs(const struct request *request, const struct topology *topology,
                      const struct jobs *jobs)
{
    if (request->verbosity < LOG_RESULTS)
        return;
    for (const struct job *job = jobs->items; job < jobs_end(jobs); job++) {
        if (job == jobs->items || job->threads != job[-1].threads) {
            printf("On CPU%s", job->threads > 1 ? "s" : "");
            for (uint32_t i = 0; i < job->threads; i++)
                printf(" %u", topology->cpus[i].number);
            putchar('\n');
        }
        printf("  kernel_%-4zu %s %s %s", job->function, isa_names[job->kernel.isa],
               data_type_names[job->kernel.type], job_title(job).text);
        if (!job_is_arithmetic(job))
            printf(", %s a thread, %s", size_format(job->size_bytes).text,
                   layout_names[job->kernel.layout]);
        if (job->intensity > 0)
            printf(", %.3g FLOP/Byte", job->intensity);
        putchar('\n');
    }
    fflush(stdout);
    if (!request->isas)
        log_info("a real run leaves out the ISAs that the CPU lacks");
    if (!request->keep_artifacts)
        log_info("add --keep-artifacts to read the generated code");
}
