#include "cli/runs/missing_roof.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common/base/arguments.h"
#include "common/base/text.h"
#include "common/console/log.h"
#include "common/files/user_files.h"
#include "common/machine/name.h"

/* A script that runs at a terminal which nobody watches must go on. */
enum { ANSWER_TIMEOUT_MS = 20000 };

#define OFFERS_FILE "offers.json"
#define DECLINED_KEY "benchmark_declined"

bool names_this_machine(const char *name)
{
    struct machine machine;
    struct machine_name own;

    machine_detect("", &machine);
    machine_name_derive(&machine, &own);
    return strcmp(name, own.folder) == 0;
}

static int make_command(const struct missing_roof *missing, struct arguments *command)
{
    int result = ARGUMENTS_ADD(command, "carm", "benchmark");

    if (result == 0 && missing->results_dir)
        result = ARGUMENTS_ADD(command, "--output-dir", missing->results_dir);
    if (result == 0 && missing->machine_name)
        result = ARGUMENTS_ADD(command, "--name", missing->machine_name);
    return result;
}

static bool was_declined_before(void)
{
    json_object *offers = user_file_read(USER_STATE, OFFERS_FILE);
    bool was_declined = json_object_get_boolean(json_object_object_get(offers, DECLINED_KEY));

    json_object_put(offers);
    return was_declined;
}

static void remember_refusal(void)
{
    json_object *offers = json_object_new_object();

    json_put_flag(offers, DECLINED_KEY, true);
    if (user_file_write(USER_STATE, OFFERS_FILE, offers) == 0)
        log_info("carm will not ask again");
    json_object_put(offers);
}

static bool may_ask(void)
{
    return isatty(STDIN_FILENO) && isatty(STDERR_FILENO) && tcgetpgrp(STDIN_FILENO) == getpgrp() &&
           !was_declined_before();
}

enum answer { ANSWER_YES, ANSWER_NO, ANSWER_INTERRUPTED };

/* carm profile blocks the signals that end it. One that arrives stays pending for it. */
static enum answer ask(void)
{
    sigset_t endings;
    char reply[16] = "";

    sigemptyset(&endings);
    sigaddset(&endings, SIGINT);
    sigaddset(&endings, SIGQUIT);
    sigaddset(&endings, SIGTERM);
    sigaddset(&endings, SIGHUP);
    struct pollfd input[] = { { .fd = STDIN_FILENO, .events = POLLIN },
                              { .fd = signalfd(-1, &endings, SFD_CLOEXEC), .events = POLLIN } };
    fprintf(stderr, "Run it now? The machine should be otherwise idle. [y/N] ");
    bool has_event = poll(input, 2, ANSWER_TIMEOUT_MS) > 0;
    bool is_interrupted = has_event && input[1].revents;
    if (input[1].fd >= 0)
        close(input[1].fd);
    if (!has_event || is_interrupted || !fgets(reply, sizeof(reply), stdin))
        fputc('\n', stderr);
    if (is_interrupted)
        return ANSWER_INTERRUPTED;
    reply[strcspn(reply, " \r\n")] = '\0';
    return strcasecmp(reply, "y") == 0 || strcasecmp(reply, "yes") == 0 ? ANSWER_YES : ANSWER_NO;
}

/* Its table goes to stderr, since stdout belongs to the program or to the report. */
static bool runs_well(const struct arguments *command)
{
    posix_spawn_file_actions_t actions;
    posix_spawnattr_t attributes;
    sigset_t none;
    pid_t pid;
    int status = 0;

    /* With carm profile's mask, Ctrl-C would not reach it. */
    sigemptyset(&none);
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigmask(&attributes, &none);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK);
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, STDERR_FILENO, STDOUT_FILENO);
    int error = posix_spawn(&pid, "/proc/self/exe", &actions, &attributes, command->items, environ);
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&actions);
    if (error) {
        log_error("cannot start the benchmark: %s; run the command above", strerror(error));
        return false;
    }
    return TEMP_FAILURE_RETRY(waitpid(pid, &status, 0)) == pid && status == 0;
}

static bool offer(const struct arguments *command)
{
    if (!may_ask())
        return false;
    enum answer answer = ask();
    if (answer == ANSWER_NO)
        remember_refusal();
    return answer == ANSWER_YES && runs_well(command);
}

bool missing_roof_offer(const struct missing_roof *missing)
{
    struct arguments command = { 0 };
    char *line = make_command(missing, &command) == 0 ? arguments_quote(&command) : NULL;
    bool was_run = false;

    if (line) {
        log_info("%s has no %s roof, so carm cannot say what limits the code. The run need not be "
                 "repeated after this%s:",
                 missing->is_of_this_machine ? "this machine" : "the run's machine",
                 missing->data_type, missing->is_of_this_machine ? "" : ", on that machine");
        log_info("  %s", line);
        was_run = missing->is_of_this_machine && offer(&command);
    }
    free(line);
    arguments_clear(&command);
    return was_run;
}
