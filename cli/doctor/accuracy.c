#include "cli/doctor/accuracy.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "cli/doctor/kernels.h"
#include "cli/launch/profiler.h"

#define ROW "  %-7s %-18s %17s %17s %17s  %s\n"

/* Bytes from counters are an estimate, and get more room. So does the intensity. */
#define FLOPS_TOLERANCE 0.02
#define BYTES_TOLERANCE 0.10

/* The perf backend also counts the start of the process, which must vanish in the total. */
enum { REGION_STEPS = 20000000, COMMAND_STEPS = 400000000 };

struct kernel_check {
    const char *backend;
    bool declares;
    const struct known_kernel *kernel;
    uint64_t steps;
};

static struct value_range error_of(struct value_range measured, double known)
{
    return (struct value_range){ measured.least / known - 1, measured.most / known - 1 };
}

static bool is_within(struct value_range error, double tolerance)
{
    return error.least <= tolerance && error.most >= -tolerance;
}

struct error_text {
    char text[48];
};

static struct error_text error_text(struct value_range error)
{
    struct error_text cell = { "n/a" };

    if (range_is_wide(error))
        snprintf(cell.text, sizeof(cell.text), "%+.0f%% to %+.0f%%", 100 * error.least,
                 100 * error.most);
    else if (isfinite(error.least))
        snprintf(cell.text, sizeof(cell.text), "%+.2f%%", 100 * error.least);
    return cell;
}

static int print_errors(const struct run_report *report, const void *context)
{
    const struct kernel_check *check = context;
    const struct point nothing = { .flops = NAN, .bytes = NAN, .intensity = NAN };
    const struct point *point = report->points.count ? &report->points.items->point : &nothing;
    double known_flops = known_kernel_flops(check->kernel, check->steps);
    double known_bytes = known_kernel_bytes(check->kernel, check->steps);
    struct value_range flops = error_of(point_range(point, MEASURE_FLOPS), known_flops);
    struct value_range bytes = error_of(point_range(point, MEASURE_BYTES), known_bytes);
    struct value_range intensity =
        error_of(point_range(point, MEASURE_INTENSITY), known_flops / known_bytes);
    bool has_right_flops = is_within(flops, FLOPS_TOLERANCE);
    bool is_right = has_right_flops && is_within(bytes, BYTES_TOLERANCE) &&
                    is_within(intensity, BYTES_TOLERANCE);
    bool is_known_limit = has_right_flops && check->kernel->access != ACCESS_PLAIN &&
                          (point->quality & (QUALITY_BYTES_ESTIMATED | QUALITY_BYTES_RANGE));
    const char *verdict = is_known_limit ? "known limit" : "NOT TO BE TRUSTED";

    if (is_right)
        verdict = range_is_wide(intensity) ? "ok, as a range" : "ok";
    printf(ROW, check->backend, check->kernel->name, error_text(flops).text, error_text(bytes).text,
           error_text(intensity).text, verdict);
    return is_right || is_known_limit ? ACCURACY_GOOD : ACCURACY_POOR;
}

/* Returns the status for the check's process: its accuracy, or the profiler's failure. */
static int profile_kernel(const struct kernel_check *check)
{
    char *self = realpath("/proc/self/exe", NULL);
    char steps[24];
    char *const command[] = {
        self, "doctor", "--run-kernel", (char *)check->kernel->name, "--steps", steps, NULL
    };
    const struct counter_request declared = { .isas = 1U << check->kernel->isa,
                                              .data_types = 1U << check->kernel->type };
    const struct profile_plan plan = {
        .command = command,
        .backend = check->backend,
        .counters = check->declares ? declared : (struct counter_request){ 0 },
        .app_name = "",
        .inspect = print_errors,
        .inspect_context = check,
    };

    snprintf(steps, sizeof(steps), "%" PRIu64, check->steps);
    int status = self ? profiler_run(&plan).status : EXIT_CARM_FAILED;
    free(self);
    return status;
}

/* Profiling takes over a process's signals and environment, so each check gets its own. */
static enum accuracy run_check(const struct kernel_check *check)
{
    int status;

    fflush(stdout);
    pid_t pid = fork();
    if (pid == 0)
        exit(profile_kernel(check)); /* NOLINT(style): the child is a command of its own */
    if (pid < 0 || waitpid(pid, &status, 0) != pid || !WIFEXITED(status) ||
        WEXITSTATUS(status) > ACCURACY_POOR)
        return ACCURACY_UNKNOWN;
    return WEXITSTATUS(status);
}

enum accuracy accuracy_worse(enum accuracy a, enum accuracy b)
{
    return a == ACCURACY_POOR || b == ACCURACY_UNKNOWN ? a : b;
}

void accuracy_print_heading(void)
{
    printf(ROW, "Backend", "Kernel", "FLOPs", "Bytes", "Intensity", "Verdict");
}

enum accuracy accuracy_check(const char *backend, bool declares)
{
    struct kernel_check check = { backend, declares, known_kernels,
                                  strcmp(backend, "perf") == 0 ? COMMAND_STEPS : REGION_STEPS };
    enum accuracy overall = ACCURACY_UNKNOWN;

    for (; check.kernel->name; check.kernel++) {
        if (check.kernel->is_supported && !check.kernel->is_supported())
            continue;
        overall = accuracy_worse(overall, run_check(&check));
    }
    return overall;
}
