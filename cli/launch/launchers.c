#include "cli/launch/launchers.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "common/base/text.h"
#include "common/console/log.h"
#include "common/launch/launchers.h"
#include "common/wire/environment.h"

#define OPEN_MPI_4_AGENT "OMPI_MCA_orte_launch_agent"
#define OPEN_MPI_5_AGENT "PRTE_MCA_prte_launch_agent"
#define OPEN_MPI_5_FLAT "PRTE_MCA_plm_ssh_no_tree_spawn"
#define AGENT_START "/usr/bin/env ASAN_OPTIONS=verify_asan_link_order=0 LD_PRELOAD="
#define SHELL_SEPARATORS " \t\n;&|()"

const char *const launcher_variables[] = {
    OPEN_MPI_4_AGENT,   OPEN_MPI_5_AGENT,  OPEN_MPI_5_FLAT,
    "SLURM_EXPORT_ENV", "SRUN_EXPORT_ENV", NULL,
};

static bool names_launcher(const char *word, size_t length)
{
    const char *slash = memrchr(word, '/', length), *name = slash ? slash + 1 : word;

    return launcher_kind_of_name(name, length - (size_t)(name - word)) == LAUNCHER_CLUSTER;
}

bool launchers_appear_in(char *const *command)
{
    for (; *command; command++) {
        for (const char *word = *command; *word; word += strspn(word, SHELL_SEPARATORS)) {
            size_t length = strcspn(word, SHELL_SEPARATORS);

            if (names_launcher(word, length))
                return true;
            word += length;
        }
    }
    return false;
}

/* Whether it stays one word, and only text, in the shell that ssh starts. */
static bool is_plain(const char *text)
{
    return !text[strspn(text, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
                              "0123456789_-+.,/@%")];
}

/* Skips what an earlier call put in front of the user's own agent. */
static const char *users_agent(const char *agent)
{
    if (!text_starts_with(agent, AGENT_START))
        return agent;
    agent += strlen(AGENT_START);
    do {
        agent += strcspn(agent, " ");
        agent += strspn(agent, " ");
    } while (text_starts_with(agent, "CARM_"));
    return agent;
}

static int set_from_stream(const char *name, FILE *stream, char **text)
{
    int result = fclose(stream) == 0 && setenv(name, *text, 1) == 0 ? 0 : -errno;

    free(*text);
    return result;
}

/* Open MPI's daemon on each host passes its own environment on to the ranks, so it is started with
 * ours. Open MPI's lists of variables would clash with the user's -x or env list, and abort. */
static int set_agent(const char *name, const char *daemon, const struct forwarded *forwarded)
{
    char *text;
    FILE *agent = open_memstream(&text, &(size_t){ 0 });

    if (!agent)
        return -errno;
    fprintf(agent, AGENT_START "%s", forwarded->library);
    for (const char *const *variable = forwarded->plain; *variable; variable++) {
        const char *value = getenv(*variable);

        if (value && is_plain(value))
            fprintf(agent, " %s=%s", *variable, value);
    }
    fprintf(agent, " %s", users_agent(getenv(name) ?: daemon));
    return set_from_stream(name, agent, &text);
}

static int set_twins(const char *const *variables)
{
    for (; *variables; variables++) {
        const char *value = getenv(*variables);
        char twin[64];

        snprintf(twin, sizeof(twin), ENV_TWIN_PREFIX "%s", *variables);
        if (value ? setenv(twin, value, 1) : unsetenv(twin))
            return -errno;
    }
    return 0;
}

static void list_those_set(FILE *list, const char *const *variables)
{
    for (; *variables; variables++) {
        if (getenv(*variables))
            fprintf(list, ",%s", *variables);
    }
}

/* sbatch --export=NONE sets such a list for the srun commands of its script. */
static int widen_export_list(const char *name, const struct forwarded *forwarded)
{
    static const char ours[] = "ASAN_OPTIONS,LD_PRELOAD,CARM_";
    const char *users = getenv(name);
    char *text;

    if (!users || strcasecmp(users, "ALL") == 0 ||
        strncasecmp(users, "ALL,", strlen("ALL,")) == 0 || strstr(users, ours))
        return 0;
    FILE *list = open_memstream(&text, &(size_t){ 0 });
    if (!list)
        return -errno;
    if (*users && strcasecmp(users, "NONE") != 0)
        fprintf(list, "%s,", users);
    fputs("ASAN_OPTIONS,LD_PRELOAD", list);
    list_those_set(list, forwarded->plain);
    list_those_set(list, forwarded->other);
    return set_from_stream(name, list, &text);
}

static int set_agents(const struct forwarded *forwarded)
{
    if (!is_plain(forwarded->library)) {
        log_debug("Open MPI cannot pass the path %s to other hosts", forwarded->library);
        return 0;
    }
    /* Open MPI 5 cuts the agent at its first = when it hands it to a daemon, which could then not
     * start others. So mpirun must start them all itself. */
    if (setenv(OPEN_MPI_5_FLAT, "1", 1) != 0)
        return -errno;
    int result = set_agent(OPEN_MPI_4_AGENT, "orted", forwarded);
    if (result)
        return result;
    return set_agent(OPEN_MPI_5_AGENT, "prted", forwarded);
}

int launchers_forward(const struct forwarded *forwarded)
{
    int result = widen_export_list("SLURM_EXPORT_ENV", forwarded);

    if (result)
        return result;
    result = widen_export_list("SRUN_EXPORT_ENV", forwarded);
    if (result)
        return result;
    result = set_twins(forwarded->other);
    if (result)
        return result;
    return set_agents(forwarded);
}
