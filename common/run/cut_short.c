#include "common/run/cut_short.h"

#include <signal.h>
#include <stdio.h>
#include <string.h>

#include "common/base/text.h"

enum { NAMED_MAX = 3 };

/* Processes that ended in the same way. A warning names the first few. */
struct casualties {
    const struct run_process *named[NAMED_MAX];
    size_t count;
};

struct phrase {
    char text[NAMED_MAX * (PROCESS_NAME_SIZE + HOST_NAME_SIZE + 120)];
};

bool process_was_cut_short(const struct run_process *process, const struct run_ending *ending)
{
    if (process->state != PROCESS_VANISHED)
        return process->state == PROCESS_RUNNING;
    /* One without a name may have called exec, which loses nothing. The command's status is the
     * only evidence that it crashed instead. */
    return *process->info.name || ending->exit_status != 0;
}

/* Such as `yes` in front of a program with regions, which SIGPIPE ends. */
static bool is_dead_helper(const struct run *run, const struct run_process *process)
{
    return process->state == PROCESS_VANISHED && run->has_regions && !process->has_regions &&
           !process->info.has_regions;
}

/* After one rank has crashed, a launcher ends the others with these. */
static bool died_of_own_fault(const struct run_process *process)
{
    uint32_t signal = process->info.end_signal;

    return signal != 0 && signal != SIGTERM && signal != SIGKILL && signal != SIGPIPE;
}

static void add_casualty(struct casualties *casualties, const struct run_process *process)
{
    const struct run_process *last = process;

    if (casualties->count && died_of_own_fault(process) &&
        !died_of_own_fault(casualties->named[0])) {
        last = casualties->named[0];
        casualties->named[0] = process;
    }
    if (casualties->count < NAMED_MAX)
        casualties->named[casualties->count] = last;
    casualties->count++;
}

#define APPEND(phrase, ...)                                                                        \
    snprintf((phrase)->text + strlen((phrase)->text),                                              \
             sizeof((phrase)->text) - strlen((phrase)->text), __VA_ARGS__)

/* As in "heat (pid 4711 on node2)". */
static void append_name(struct phrase *phrase, const struct run_process *process,
                        const struct run_ending *ending)
{
    const struct kept_info *info = &process->info;
    bool is_local = !*info->host || (ending->host && strcmp(info->host, ending->host) == 0);

    if (!*info->name)
        APPEND(phrase, "a measured process");
    else if (is_local)
        APPEND(phrase, "%s (pid %u)", info->name, info->pid);
    else
        APPEND(phrase, "%s (pid %u on %s)", info->name, info->pid, info->host);
}

/* A sentence to end a warning with. Empty for a released runtime's processes, which had no names.
 */
static struct phrase word_names(const struct casualties *casualties,
                                const struct run_ending *ending)
{
    struct phrase phrase = { "" };

    if (!*casualties->named[0]->info.name)
        return phrase;
    APPEND(&phrase, casualties->count == 1 ? ". It is " : ". They are ");
    for (size_t i = 0; i < casualties->count && i < NAMED_MAX; i++) {
        APPEND(&phrase, "%s", i ? ", " : "");
        append_name(&phrase, casualties->named[i], ending);
    }
    if (casualties->count > NAMED_MAX)
        APPEND(&phrase, " and %zu more", casualties->count - NAMED_MAX);
    return phrase;
}

static struct phrase word_deaths(const struct casualties *dead, const struct run_ending *ending)
{
    struct phrase phrase = { "" };

    for (size_t i = 0; i < dead->count && i < NAMED_MAX; i++) {
        int signal = (int)dead->named[i]->info.end_signal;

        APPEND(&phrase, "%s", i ? ", " : "");
        append_name(&phrase, dead->named[i], ending);
        if (signal)
            APPEND(&phrase, " was killed by signal %d (%s)", signal, strsignal(signal));
        else
            APPEND(&phrase, " ended abruptly");
    }
    if (dead->count > NAMED_MAX)
        APPEND(&phrase, ", and %zu more ended abruptly", dead->count - NAMED_MAX);
    APPEND(&phrase, "; %s results stop there", dead->count == 1 ? "its" : "their");
    return phrase;
}

/* `dead` has none whose death the command's own explains. */
static void warn_of_deaths(const struct casualties *dead, const struct run_ending *ending,
                           struct warnings *warnings)
{
    bool has_failed = ending->exit_status && !ending->signal && !ending->abandoned;

    if (ending->abandoned)
        warnings_add(warnings, strdup("carm profile or its collector was lost before the command "
                                      "ended; the results stop at the last report"));
    else if (ending->signal)
        warnings_add(warnings,
                     text_format("the command was killed by signal %d (%s); the results stop there",
                                 ending->signal, strsignal(ending->signal)));
    if (has_failed && dead->count)
        warnings_add(warnings, text_format("the command failed with status %d, and %s",
                                           ending->exit_status, word_deaths(dead, ending).text));
    else if (has_failed)
        warnings_add(warnings,
                     text_format("the command failed with status %d", ending->exit_status));
    else if (dead->count)
        warnings_add(warnings, strdup(word_deaths(dead, ending).text));
}

static bool died_with_command(const struct run_process *process, const struct run_ending *ending)
{
    int signal = (int)process->info.end_signal;

    return ending->signal && (signal == 0 || signal == ending->signal);
}

static void warn_of_running(const struct casualties *running, const struct run_ending *ending,
                            struct warnings *warnings)
{
    warnings_add(warnings,
                 text_format("%zu measured process%s had not finished when the command ended; make "
                             "the command wait for its background jobs%s",
                             running->count, running->count == 1 ? "" : "es",
                             word_names(running, ending).text));
}

static void warn_of_silent(const struct casualties *silent, const struct run_ending *ending,
                           struct warnings *warnings)
{
    bool is_one = silent->count == 1;

    warnings_add(
        warnings,
        text_format("%zu process%s stopped reporting before %s, %son %s: killed, cut off or still "
                    "running. The results stop at the last report; " SPOOL_REMEDY "%s",
                    silent->count, is_one ? "" : "es", is_one ? "its end" : "their ends",
                    is_one ? "" : "the first ", silent->named[0]->info.host,
                    word_names(silent, ending).text));
}

bool assess_processes(const struct run *run, const struct run_ending *ending,
                      struct warnings *warnings)
{
    struct casualties dead = { 0 }, running = { 0 }, silent = { 0 };

    for (size_t i = 0; i < run->process_count; i++) {
        const struct run_process *process = run->processes[i];

        if (!process_was_cut_short(process, ending) || run_can_do_without(run, process) ||
            is_dead_helper(run, process))
            continue;
        if (process->state == PROCESS_VANISHED) {
            if (!died_with_command(process, ending))
                add_casualty(&dead, process);
        } else if (process->info.has_ledger_file) {
            add_casualty(&running, process);
        } else {
            add_casualty(&silent, process);
        }
    }
    warn_of_deaths(&dead, ending, warnings);
    if (running.count && !ending->abandoned)
        warn_of_running(&running, ending, warnings);
    if (silent.count)
        warn_of_silent(&silent, ending, warnings);
    return !running.count && !silent.count && !dead.count && !ending->signal && !ending->abandoned;
}
