#include "cli/launch/orphans.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "common/base/clock.h"
#include "common/base/system_files.h"
#include "common/base/text.h"
#include "common/launch/launchers.h"
#include "common/wire/environment.h"

#define GRACE_NS (100 * NS_PER_MS)

static FILE *open_proc_file(pid_t pid, const char *name)
{
    return open_formatted("/proc/%d/task/%d/%s", pid, pid, name);
}

/* A process that has ended has no environment any more. The sender's has ENV_SENDER first. */
static bool belongs_to_run(pid_t pid)
{
    const char *run_id = getenv(ENV_RUN_ID);
    FILE *variables = run_id ? open_proc_file(pid, "environ") : NULL;
    char *variable = NULL;
    size_t size = 0;
    bool belongs = false;

    if (!variables)
        return false;
    while (!belongs && getdelim(&variable, &size, '\0', variables) > 0 &&
           !text_starts_with(variable, ENV_SENDER "="))
        belongs = text_starts_with(variable, ENV_RUN_ID "=") &&
                  strcmp(variable + sizeof(ENV_RUN_ID), run_id) == 0;
    free(variable);
    fclose(variables);
    return belongs;
}

static int read_name(struct orphan *orphan)
{
    char line[LINE_SIZE];
    int result = read_first_line(open_proc_file(orphan->pid, "comm"), line);

    if (result == 0)
        text_copy(orphan->name, sizeof(orphan->name), line);
    return result;
}

static size_t list(struct orphan *orphans, size_t capacity)
{
    FILE *children = open_proc_file(getpid(), "children");
    char *word = NULL;
    size_t size = 0, count = 0;

    if (!children)
        return 0;
    while (count < capacity && getdelim(&word, &size, ' ', children) > 0) {
        struct orphan *orphan = &orphans[count];

        orphan->pid = (pid_t)strtol(word, NULL, 10);
        if (read_name(orphan) == 0 &&
            launcher_kind_of_name(orphan->name, strlen(orphan->name)) != LAUNCHER_DAEMON &&
            belongs_to_run(orphan->pid))
            count++;
    }
    free(word);
    fclose(children);
    return count;
}

size_t orphans_find(struct orphan *orphans, size_t capacity)
{
    uint64_t deadline_ns = monotonic_ns() + GRACE_NS;
    size_t count;

    while ((count = list(orphans, capacity)) > 0 && monotonic_ns() < deadline_ns)
        usleep(2000);
    return count;
}
