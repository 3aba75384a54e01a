#include "cli/doctor/accuracy.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "cli/doctor/kernels.h"
#include "cli/launch/profiler.h"

#define ROW "  %-8s %-16s %10s %10s  %s\n"

/* Bytes from counters are an estimate, and get more room. */
#define FLOPS_TOLERANCE 0.02
#define BYTES_TOLERANCE 0.10

/* The perf backend also counts the start of the process, which must vanish in the total. */
enum { REGION_STEPS = 20000000, COMMAND_STEPS = 400000000 };

struct kernel_check {
    const char *backend;
    const struct known_kernel *kernel;
    uint64_t steps;
};

static void format_error(char text[16], double error)
{
    if (isfinite(error))
        snprintf(text, 16, "%+.2f%%", 100 * error);
    else
        snprintf(text, 16, "n/a");
}

static int print_errors(const struct run_report *report, const void *context)
{
    const struct kernel_check *check = context;
    const struct point *point = report->points.count ? &report->points.items->point : NULL;
    double flops_error =
        point ? point->flops / known_kernel_flops(check->kernel, check->steps) - 1 : NAN;
    double bytes_error =
        point ? point->bytes / known_kernel_bytes(check->kernel, check->steps) - 1 : NAN;
    bool is_good = fabs(flops_error) <= FLOPS_TOLERANCE && fabs(bytes_error) <= BYTES_TOLERANCE;
    char flops[16], bytes[16];

    format_error(flops, flops_error);
    format_error(bytes, bytes_error);
    printf(ROW, check->backend, check->kernel->name, flops, bytes,
           is_good ? "ok" : "NOT TO BE TRUSTED");
    return is_good ? ACCURACY_GOOD : ACCURACY_POOR;
}

/* Returns the status for the check's process: its accuracy, or the profiler's failure. */
static int profile_kernel(const struct kernel_check *check)
{
    char *self = realpath("/proc/self/exe", NULL);
    char steps[24];
    char *const command[] = {
        self, "doctor", "--run-kernel", (char *)check->kernel->name, "--steps", steps, NULL
    };
    const struct profile_plan plan = {
        .command = command,
        .backend = check->backend,
        .counters = { .isas = 1U << check->kernel->isa, .data_types = 1U << check->kernel->type },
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
    printf(ROW, "Backend", "Kernel", "FLOPs", "Bytes", "Verdict");
}

enum accuracy accuracy_check(const char *backend)
{
    struct kernel_check check = { backend, known_kernels,
                                  strcmp(backend, "perf") == 0 ? COMMAND_STEPS : REGION_STEPS };
    enum accuracy overall = ACCURACY_UNKNOWN;

    for (; check.kernel->name; check.kernel++) {
        if (check.kernel->is_supported && !check.kernel->is_supported())
            continue;
        overall = accuracy_worse(overall, run_check(&check));
    }
    return overall;
}
