#include "cli/bench/process/runner.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "cli/bench/output/progress.h"
#include "cli/bench/process/spawn.h"
#include "common/base/text.h"

#define ANSWER "carm ok "
#define FAILURE "carm failed "

/* Returns 0 or -errno. */
static int start_with_pipes(struct runner *runner, char *const *words)
{
    int in[2], out[2];

    if (pipe2(in, O_CLOEXEC) != 0)
        return -errno;
    runner->requests = fdopen(in[1], "w");
    pid_t pid;
    if (runner->requests && pipe2(out, O_CLOEXEC) == 0) {
        runner->answers = fdopen(out[0], "r");
        pid = runner->answers ? spawn(words, (int[]){ in[0], out[1], -1 }) : -ENOMEM;
        close(out[1]);
    } else {
        pid = -errno;
    }
    close(in[0]);
    runner->pid = pid > 0 ? pid : 0;
    return pid > 0 ? 0 : pid;
}

int runner_start(struct runner *runner, const char *binary, const char *simulator)
{
    char **words = words_split(simulator ?: BINARY_MARK, binary);

    *runner = (struct runner){ .is_simulated = simulator };
    int result = words ? start_with_pipes(runner, words) : -ENOMEM;
    if (result) {
        report_error("cannot run %s: %s", words ? words[0] : binary, strerror(-result));
        log_hint(simulator ? "check the first word of --sim-cmd"
                           : "set TMPDIR to a folder that allows programs to run");
    }
    words_free(words);
    return result ? -1 : 0;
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
        log_hint("--sim-cmd must suit --compiler, and pass stdin and stdout on to " BINARY_MARK);
}

/* Ends the request that has been printed, and waits for its answer. */
static int exchange(struct runner *runner, uint64_t answer[2])
{
    char line[512];

    fputc('\n', runner->requests);
    fflush(runner->requests);
    while (!interrupt_signal() && fgets(line, sizeof(line), runner->answers)) {
        line[strcspn(line, "\r\n")] = '\0';
        if (text_starts_with(line, ANSWER)) {
            char *rest;

            answer[0] = strtoull(line + strlen(ANSWER), &rest, 10);
            answer[1] = strtoull(rest, NULL, 10);
            return 0;
        }
        if (text_starts_with(line, FAILURE)) {
            report_error("the benchmark program %s", line + strlen(FAILURE));
            log_hint("choose fewer --threads or smaller --mem-test-sizes");
            return -1;
        }
        if (*line)
            log_debug("simulator: %s", line);
    }
    explain_ending(runner);
    return -1;
}

int runner_set_sve_length(struct runner *runner, uint32_t bytes)
{
    uint64_t answer[2];

    fprintf(runner->requests, "length %u", bytes);
    return exchange(runner, answer);
}

int runner_try(struct runner *runner, size_t function, bool *runs, uint64_t *result)
{
    uint64_t answer[2];

    fprintf(runner->requests, "try %zu", function);
    if (exchange(runner, answer))
        return -1;
    *runs = !answer[0];
    *result = answer[1];
    return 0;
}

int runner_form_team(struct runner *runner, const struct cpu *cpus, uint32_t threads,
                     uint64_t bytes, uint64_t gap_bytes)
{
    uint64_t answer[2];

    fprintf(runner->requests, "team %" PRIu64 " %" PRIu64 " %u", bytes, gap_bytes, threads);
    for (uint32_t i = 0; i < threads; i++)
        fprintf(runner->requests, " %u", cpus[i].number);
    return exchange(runner, answer);
}

int runner_time(struct runner *runner, const struct timing_request *request, uint64_t *sample_ns,
                uint64_t *clock_ns)
{
    const uint64_t numbers[] = { request->function,    request->ones,     request->blocks,
                                 request->passes,      request->warm_ups, request->samples,
                                 request->back[0],     request->back[1],  request->back[2],
                                 request->clock_blocks };
    uint64_t answer[2];

    fputs("time", runner->requests);
    for (size_t i = 0; i < sizeof(numbers) / sizeof(*numbers); i++)
        fprintf(runner->requests, " %" PRIu64, numbers[i]);
    if (exchange(runner, answer))
        return -1;
    *sample_ns = answer[0];
    *clock_ns = answer[1];
    return 0;
}
