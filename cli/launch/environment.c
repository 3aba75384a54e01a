#include "cli/launch/environment.h"

#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "cli/launch/launchers.h"
#include "cli/launch/measured_l3.h"
#include "cli/launch/runtime_path.h"
#include "common/base/array.h"
#include "common/base/clock.h"
#include "common/base/text.h"
#include "common/console/log.h"
#include "common/launch/launchers.h"
#include "common/wire/environment.h"
#include "common/wire/spool.h"

static const char *const lists[] = { "LD_PRELOAD", "ASAN_OPTIONS", NULL };

static const char *const plain_variables[] = {
    ENV_RUN_ID,    ENV_PASS,         ENV_BACKEND,     ENV_ISA,      ENV_DATA_TYPE,
    ENV_METRICS,   ENV_MERGE_RUNS,   ENV_WHOLE,       ENV_PMU,      ENV_AGGREGATION,
    ENV_ALL_KINDS, ENV_DETACHED,     ENV_OUTER_PLACE, ENV_L3_BYTES, ENV_WINDOWS,
    ENV_STACKS,    ENV_THREAD_SCOPE, ENV_SLICE,       NULL,
};

static const char *const other_variables[] = {
    ENV_COLLECTOR, ENV_NETWORK,  ENV_HOST,         ENV_KEY,
    ENV_SPOOL_DIR, ENV_APP_NAME, ENV_MACHINE_NAME, NULL,
};

struct variable {
    const char *name;
    const char *value; /* NULL unsets it */
};

static int explain(const char *name, int error)
{
    log_error("cannot set %s: %s", name, strerror(-error));
    return error;
}

static int set_all(const struct variable *variables, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        const char *name = variables[i].name, *value = variables[i].value;
        int failed = value ? setenv(name, value, 1) : unsetenv(name);

        if (failed)
            return explain(name, -errno);
        if (value)
            log_debug("%s=%s", name, strcmp(name, ENV_KEY) == 0 ? "(secret)" : value);
    }
    return 0;
}

/* Frees the value; NULL is an allocation that failed. */
static int set_allocated(const char *name, char *value)
{
    if (!value)
        return explain(name, -ENOMEM);
    int result = set_all(&(struct variable){ name, value }, 1);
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

static int check(int error, const char *what)
{
    if (error)
        log_error("cannot set the %s variables: %s", what, strerror(-error));
    return error;
}

static int preload_runtime(const char *workspace)
{
    char *library = runtime_path_for_loader(workspace);

    if (!library)
        return -ENOENT;
    int result = prepend("LD_PRELOAD", library);
    free(library);
    if (result)
        return result;
    /* AddressSanitizer refuses to start unless it is the first library. */
    return prepend("ASAN_OPTIONS", "verify_asan_link_order=0");
}

/* It is timed from now, just before the command starts. */
static int set_slice(const struct profile_plan *plan)
{
    const double longest_s = 1e9;
    uint64_t start_ns =
        clock_ns(CLOCK_REALTIME) + (uint64_t)(fmin(plan->start_after_s, longest_s) * NS_PER_S);
    uint64_t end_ns = start_ns + (uint64_t)(fmin(plan->duration_s, longest_s) * NS_PER_S);

    if (!plan_has_slice(plan))
        return set_all(&(struct variable){ ENV_SLICE, NULL }, 1);
    return set_allocated(ENV_SLICE, plan->duration_s > 0
                                        ? text_format("%" PRIu64 ",%" PRIu64, start_ns, end_ns)
                                        : text_format("%" PRIu64, start_ns));
}

int environment_load_runtime(const struct profile_plan *plan, uint64_t run_id,
                             const char *workspace)
{
    double l3_bytes = plan->counters.metrics ? measured_l3_bytes(plan) : 0;
    char id[24], l3[24], place[PLACE_SIGNATURE_SIZE];

    snprintf(id, sizeof(id), RUN_ID_FORMAT, run_id);
    snprintf(l3, sizeof(l3), "%.0f", l3_bytes);
    launcher_place_signature(place);
    const struct variable variables[] = {
        { ENV_RUN_ID, id },
        { ENV_LEDGER_DIR, workspace },
        { ENV_DETACHED, workspace ? NULL : "1" },
        { ENV_APP_NAME, plan->app_name },
        { ENV_MACHINE_NAME, plan->machine_name },
        { ENV_OUTER_PLACE, *place ? place : NULL },
        { ENV_L3_BYTES, l3_bytes > 0 ? l3 : NULL },
        { ENV_AGGREGATION, aggregation_names[plan->aggregation] },
    };
    int result = preload_runtime(workspace);
    if (result)
        return result;
    result = set_all(variables, ARRAY_LENGTH(variables));
    if (result)
        return result;
    result = set_slice(plan);
    if (result)
        return result;
    return check(counter_request_export(&plan->counters), "counters'");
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
    char number[16], host[HOST_NAME_SIZE] = "";

    snprintf(number, sizeof(number), "%u", pass);
    gethostname(host, sizeof(host) - 1);
    const struct variable variables[] = {
        { ENV_PASS, number },
        { ENV_BACKEND, backend },
        { ENV_COLLECTOR, collector },
        { ENV_HOST, host },
        { ENV_NETWORK, has_network ? address->network : NULL },
        { ENV_KEY, *address->key.hex ? address->key.hex : NULL },
    };
    int result = set_all(variables, ARRAY_LENGTH(variables));
    if (result)
        return result;
    result =
        set_allocated(ENV_SPOOL_DIR, text_format("%s/" UNFINISHED_FOLDER, address->results_dir));
    if (result)
        return result;
    return forward();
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
