#include "cli/launch/environment.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "cli/launch/installation.h"
#include "common/base/text.h"
#include "common/console/log.h"
#include "common/wire/environment.h"

/* A NULL value is an allocation that failed. */
static int set(const char *name, const char *value)
{
    if (value && setenv(name, value, 1) == 0) {
        log_debug("%s=%s", name, value);
        return 0;
    }
    log_error("cannot set %s: %s", name, strerror(errno));
    return -1;
}

/* Keeps the user's own entries, behind ours. */
static int prepend(const char *name, const char *entry)
{
    const char *users = getenv(name);
    char *list = users && *users ? text_format("%s:%s", entry, users) : strdup(entry);
    int result = set(name, list);

    free(list);
    return result;
}

/* LD_PRELOAD splits at spaces and colons, and has no quoting. */
static int preload(const char *library, const char *workspace)
{
    if (!strpbrk(library, " :"))
        return prepend("LD_PRELOAD", library);

    char *link = text_format("%s/%s", workspace, text_base_name(library));
    int result = -1;
    if (link && symlink(library, link) == 0)
        result = prepend("LD_PRELOAD", link);
    else
        log_error("cannot link to %s from %s: %s", library, workspace, strerror(errno));
    free(link);
    return result;
}

static int set_counters(const struct counter_request *counters)
{
    int error = counter_request_export(counters);

    if (error)
        log_error("cannot set the counters' variables: %s", strerror(-error));
    return error;
}

int environment_load_runtime(uint64_t run_id, const char *workspace,
                             const struct counter_request *counters)
{
    char *library = installation_find("lib/libcarm_preload.so");
    char id[17];

    if (!library)
        return -1;
    snprintf(id, sizeof(id), "%016" PRIx64, run_id);
    /* AddressSanitizer refuses to start unless it is the first library. */
    int result = preload(library, workspace) ||
                 prepend("ASAN_OPTIONS", "verify_asan_link_order=0") || set(ENV_RUN_ID, id) ||
                 set(ENV_LEDGER_DIR, workspace) || set_counters(counters);
    free(library);
    return -result;
}

int environment_set_pass(unsigned pass, const char *backend, const char *collector)
{
    char number[12];

    snprintf(number, sizeof(number), "%u", pass);
    return -(set(ENV_PASS, number) || set(ENV_BACKEND, backend) || set(ENV_COLLECTOR, collector));
}
