#include "cli/bench/process/runner.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "cli/bench/progress/progress.h"
#include "cli/process/spawn.h"
#include "common/base/arguments.h"
#include "common/base/array.h"
#include "common/base/text.h"

#define ANSWER "carm ok "
#define FAILURE "carm failed "

enum { ANSWER_NUMBERS = 3 };

static int start_with_input(struct runner *runner, char *const *arguments, int input)
{
    int out[2];

    if (pipe2(out, O_CLOEXEC) != 0)
        return -errno;
    runner->answers = fdopen(out[0], "r");
    pid_t pid = runner->answers ? spawn(arguments, (int[]){ input, out[1], -1 }) : -ENOMEM;
    close(out[1]);
    if (pid < 0)
        return pid;
    runner->pid = pid;
    return 0;
}

static int start_with_pipes(struct runner *runner, char *const *arguments)
{
    int in[2];

    if (pipe2(in, O_CLOEXEC) != 0)
        return -errno;
    runner->requests = fdopen(in[1], "w");
    int result = runner->requests ? start_with_input(runner, arguments, in[0]) : -ENOMEM;
    close(in[0]);
    return result;
}

/* Puts `binary` in place of each placeholder of the string at `argument`. Returns 0 or -ENOMEM. */
static int fill_placeholders(char **argument, const char *binary)
{
    size_t done = 0;

    for (const char *found; (found = strstr(*argument + done, BINARY_PLACEHOLDER));) {
        int before = (int)(found - *argument);
        char *filled =
            text_format("%.*s%s%s", before, *argument, binary, found + strlen(BINARY_PLACEHOLDER));

        if (!filled)
            return -ENOMEM;
        free(*argument);
        *argument = filled;
        done = (size_t)before + strlen(binary);
    }
    return 0;
}

int runner_start(struct runner *runner, const char *binary, const char *simulator)
{
    struct arguments arguments = { 0 };
    int result = arguments_split(&arguments, simulator ?: BINARY_PLACEHOLDER);

    *runner = (struct runner){ .is_simulated = simulator };
    for (size_t i = 0; result == 0 && i < arguments.count; i++)
        result = fill_placeholders(&arguments.items[i], binary);
    if (result == 0)
        result = start_with_pipes(runner, arguments.items);
    if (result) {
        report_error("cannot run %s: %s", arguments.count ? arguments.items[0] : binary,
                     strerror(-result));
        log_hint(simulator ? "check the first word of --sim-cmd"
                           : "set TMPDIR to a folder that allows programs to run");
    }
    arguments_clear(&arguments);
    return result;
}

/* The end of its input ends it. Returns the wait status. */
static int stop(struct runner *runner)
{
    if (runner->requests)
        fclose(runner->requests);
    /* A simulator may have more to say, and must neither block nor die of a closed pipe. */
    while (runner->pid && !interrupt_signal() && fgetc(runner->answers) != EOF)
        continue;
    if (runner->answers)
        fclose(runner->answers);
    int status = runner->pid ? spawn_wait(runner->pid) : 0;
    *runner = (struct runner){ .is_simulated = runner->is_simulated };
    return status;
}

void runner_stop(struct runner *runner)
{
    stop(runner);
}

static void explain_ending(struct runner *runner)
{
    int status = stop(runner);

    /* Ctrl-C reaches both processes, and may end the other first. */
    if (interrupt_signal())
        return;
    if (WIFSIGNALED(status))
        report_error("the benchmark program was ended by a signal: %s",
                     strsignal(WTERMSIG(status)));
    else
        report_error("the benchmark program ended early, with status %d", WEXITSTATUS(status));
    if (WIFSIGNALED(status) && WTERMSIG(status) == SIGKILL)
        log_hint("if memory ran out, choose smaller --mem-test-sizes");
    else if (runner->is_simulated)
        log_hint(
            "--sim-cmd must suit --compiler, and pass stdin and stdout on to " BINARY_PLACEHOLDER);
}

/* Ends the request that has been printed, and waits for its answer. */
static int exchange(struct runner *runner, uint64_t answer[ANSWER_NUMBERS])
{
    char line[512];

    fputc('\n', runner->requests);
    fflush(runner->requests);
    while (!interrupt_signal() && fgets(line, sizeof(line), runner->answers)) {
        line[strcspn(line, "\r\n")] = '\0';
        if (text_starts_with(line, ANSWER)) {
            char *rest = line + strlen(ANSWER);

            for (size_t i = 0; i < ANSWER_NUMBERS; i++)
                answer[i] = strtoull(rest, &rest, 10);
            return 0;
        }
        if (text_starts_with(line, FAILURE)) {
            report_error("the benchmark program %s", line + strlen(FAILURE));
            log_hint("choose fewer --threads or smaller --mem-test-sizes");
            return -EIO;
        }
        if (*line)
            log_debug("simulator: %s", line);
    }
    explain_ending(runner);
    return interrupt_signal() ? -EINTR : -EPIPE;
}

int runner_set_sve_length(struct runner *runner, uint32_t bytes)
{
    uint64_t answer[ANSWER_NUMBERS];

    fprintf(runner->requests, "length %u", bytes);
    return exchange(runner, answer);
}

int runner_try(struct runner *runner, size_t function, bool *runs, uint64_t *returned)
{
    uint64_t answer[ANSWER_NUMBERS];

    fprintf(runner->requests, "try %zu", function);
    int result = exchange(runner, answer);
    if (result)
        return result;
    *runs = !answer[0];
    *returned = answer[1];
    return 0;
}

int runner_form_team(struct runner *runner, const struct cpu *cpus, uint32_t threads,
                     uint64_t bytes, uint64_t gap_bytes, enum page_choice pages)
{
    uint64_t answer[ANSWER_NUMBERS];

    fprintf(runner->requests, "team %" PRIu64 " %" PRIu64 " %d %u", bytes, gap_bytes,
            pages == PAGES_HUGE, threads);
    for (uint32_t i = 0; i < threads; i++)
        fprintf(runner->requests, " %u", cpus[i].number);
    return exchange(runner, answer);
}

int runner_time(struct runner *runner, const struct timing_request *request,
                struct timing_answer *times)
{
    const uint64_t numbers[] = {
        request->function, request->ones,         request->blocks,        request->passes,
        request->warm_ups, request->trials,       request->back[0],       request->back[1],
        request->back[2],  request->clock_blocks, request->preload_bytes, request->preload_step
    };
    uint64_t answer[ANSWER_NUMBERS];

    fputs("time", runner->requests);
    for (size_t i = 0; i < ARRAY_LENGTH(numbers); i++)
        fprintf(runner->requests, " %" PRIu64, numbers[i]);
    int result = exchange(runner, answer);
    if (result)
        return result;
    *times = (struct timing_answer){ answer[0], answer[1], answer[2] };
    return 0;
}
