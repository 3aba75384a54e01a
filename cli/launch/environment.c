#include "cli/launch/environment.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "cli/launch/installation.h"
#include "cli/launch/launchers.h"
#include "common/base/text.h"
#include "common/console/log.h"
#include "common/launch/launchers.h"
#include "common/wire/environment.h"
#include "common/wire/spool.h"

static const char *const lists[] = { "LD_PRELOAD", "ASAN_OPTIONS", NULL };

static const char *const plain_variables[] = {
    ENV_RUN_ID,   ENV_PASS,        ENV_BACKEND, ENV_ISA, ENV_DATA_TYPE,
    ENV_METRICS,  ENV_MERGE_RUNS,  ENV_WHOLE,   ENV_PMU, ENV_AGGREGATION,
    ENV_DETACHED, ENV_OUTER_PLACE, NULL,
};

static const char *const other_variables[] = {
    ENV_COLLECTOR, ENV_NETWORK,  ENV_HOST,         ENV_KEY,
    ENV_SPOOL_DIR, ENV_APP_NAME, ENV_MACHINE_NAME, NULL,
};

/* A NULL value unsets it. */
static int set(const char *name, const char *value)
{
    if ((value ? setenv(name, value, 1) : unsetenv(name)) != 0) {
        log_error("cannot set %s: %s", name, strerror(errno));
        return -1;
    }
    if (value)
        log_debug("%s=%s", name, strcmp(name, ENV_KEY) == 0 ? "(secret)" : value);
    return 0;
}

/* Frees the value; NULL is an allocation that failed. */
static int set_allocated(const char *name, char *value)
{
    int result = value ? set(name, value) : -1;

    if (!value)
        log_error("cannot set %s: %s", name, strerror(ENOMEM));
    free(value);
    return result;
}

/* Keeps the user's own entries, behind ours. */
static int prepend(const char *name, const char *entry)
{
    const char *users = getenv(name) ?: "";

    if (text_starts_with(users, entry) && strchr(":", users[strlen(entry)]))
        return 0;
    return set_allocated(name, text_format("%s%s%s", entry, *users ? ":" : "", users));
}

/* LD_PRELOAD splits at spaces and colons, and has no quoting. */
static int preload(const char *library, const char *workspace)
{
    if (!strpbrk(library, " :"))
        return prepend("LD_PRELOAD", library);
    if (!workspace) {
        log_error("LD_PRELOAD cannot hold the path %s", library);
        log_hint("install carm in a folder without spaces and colons, or use carm profile");
        return -1;
    }
    char *link = text_format("%s/%s", workspace, text_base_name(library));
    int result = -1;
    if (link && symlink(library, link) == 0)
        result = prepend("LD_PRELOAD", link);
    else
        log_error("cannot link to %s from %s: %s", library, workspace, strerror(errno));
    free(link);
    return result;
}

static int check(int error, const char *what)
{
    if (error)
        log_error("cannot set the %s variables: %s", what, strerror(-error));
    return error;
}

int environment_load_runtime(const struct profile_plan *plan, uint64_t run_id,
                             const char *workspace)
{
    char *library = installation_find("lib/libcarm_preload.so");
    char place[PLACE_SIGNATURE_SIZE];

    if (!library)
        return -1;
    launcher_place_signature(place);
    /* AddressSanitizer refuses to start unless it is the first library. */
    int result = preload(library, workspace) ||
                 prepend("ASAN_OPTIONS", "verify_asan_link_order=0") ||
                 set_allocated(ENV_RUN_ID, text_format(RUN_ID_FORMAT, run_id)) ||
                 set(ENV_LEDGER_DIR, workspace) || set(ENV_DETACHED, workspace ? NULL : "1") ||
                 set(ENV_APP_NAME, plan->app_name) || set(ENV_MACHINE_NAME, plan->machine_name) ||
                 set(ENV_OUTER_PLACE, *place ? place : NULL) ||
                 set(ENV_AGGREGATION, aggregation_names[plan->aggregation]) ||
                 check(counter_request_export(&plan->counters), "counters'");
    free(library);
    return -result;
}

static int forward(void)
{
    const char *preloaded = getenv("LD_PRELOAD") ?: "";
    char *library = strndup(preloaded, strcspn(preloaded, ":"));
    int result =
        library
            ? launchers_forward(&(struct forwarded){ library, plain_variables, other_variables })
            : -ENOMEM;

    free(library);
    return check(result, "launchers'");
}

int environment_set_pass(unsigned pass, const char *backend, const char *collector,
                         const struct collector_address *address)
{
    bool has_network = address->network && *address->network;
    char host[HOST_NAME_SIZE] = "";

    gethostname(host, sizeof(host) - 1);
    return -(
        set_allocated(ENV_PASS, text_format("%u", pass)) || set(ENV_BACKEND, backend) ||
        set(ENV_COLLECTOR, collector) || set(ENV_HOST, host) ||
        set(ENV_NETWORK, has_network ? address->network : NULL) ||
        set(ENV_KEY, *address->key.hex ? address->key.hex : NULL) ||
        set_allocated(ENV_SPOOL_DIR, text_format("%s/" UNFINISHED_FOLDER, address->results_dir)) ||
        forward());
}

static void print_variables(const char *prefix, const char *const *variables)
{
    for (; *variables; variables++) {
        char name[64];

        snprintf(name, sizeof(name), "%s%s", prefix, *variables);
        const char *value = getenv(name);
        if (!value) {
            printf("unset %s;\n", name);
            continue;
        }
        printf("export %s='", name);
        for (; *value; value++)
            fputs(*value == '\'' ? "'\\''" : (char[]){ *value, '\0' }, stdout);
        puts("';");
    }
}

void environment_print(void)
{
    print_variables("", (const char *[]){ ENV_LEDGER_DIR, NULL });
    print_variables("", plain_variables);
    print_variables("", other_variables);
    print_variables(ENV_TWIN_PREFIX, other_variables);
    print_variables("", launcher_variables);
    print_variables("", lists);
}
