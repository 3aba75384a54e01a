#include "preload/base/settings.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "common/base/clock.h"
#include "common/base/text.h"
#include "common/wire/environment.h"

struct settings settings;

static char *value_if_named(char *variable, const char *name)
{
    size_t length = strlen(name);

    return strncmp(variable, name, length) == 0 && variable[length] == '=' ? variable + length + 1
                                                                           : NULL;
}

char *variables_find(char *const *variables, const char *name)
{
    for (; variables && *variables; variables++) {
        char *value = value_if_named(*variables, name);

        if (value)
            return value;
    }
    return NULL;
}

const char *settings_value(const char *name, const char *fallback)
{
    const char *value = variables_find(settings.variables, name);

    for (char *const *variable = settings.variables; !value && *variable; variable++) {
        if (text_starts_with(*variable, ENV_TWIN_PREFIX))
            value = value_if_named(*variable + strlen(ENV_TWIN_PREFIX), name);
    }
    return value ? value : fallback;
}

static bool belongs_to_run(char *variable)
{
    return (text_starts_with(variable, "CARM_") ||
            text_starts_with(variable, ENV_TWIN_PREFIX "CARM_")) &&
           !value_if_named(variable, ENV_ADDED) && strchr(variable, '=');
}

static void copy_variables(void)
{
    static char text[32 << 10];
    size_t count = 0, used = 0;

    for (char **variable = environ; variable && *variable; variable++) {
        if (!belongs_to_run(*variable))
            continue;
        size_t size = strlen(*variable) + 1;
        if (count == SETTINGS_VARIABLES_MAX || size > sizeof(text) - used)
            continue;
        settings.variables[count++] = memcpy(text + used, *variable, size);
        used += size;
    }
}

static uint64_t as_monotonic(uint64_t epoch_ns)
{
    uint64_t offset_ns = clock_ns(CLOCK_REALTIME) - monotonic_ns();

    return epoch_ns > offset_ns ? epoch_ns - offset_ns : 0;
}

static void read_slice(const char *text)
{
    char *rest;

    settings.has_slice = text != NULL;
    if (!text)
        return;
    settings.slice_start_ns = as_monotonic(strtoull(text, &rest, 10));
    settings.slice_end_ns = *rest == ',' ? as_monotonic(strtoull(rest + 1, NULL, 10)) : UINT64_MAX;
}

void settings_read(void)
{
    static bool was_read;

    if (was_read)
        return;
    was_read = true;
    copy_variables();
    settings.run_id = strtoull(settings_value(ENV_RUN_ID, "0"), NULL, 16);
    if (!settings.run_id)
        return;
    settings.pass = (uint32_t)strtoul(settings_value(ENV_PASS, "0"), NULL, 10);
    settings.is_detached = settings_value(ENV_DETACHED, NULL) != NULL;
    read_slice(settings_value(ENV_SLICE, NULL));
    settings.counters = counter_request_import();
    gethostname(settings.host, sizeof(settings.host) - 1);
}

bool settings_host_is_remote(void)
{
    return strcmp(settings_value(ENV_HOST, settings.host), settings.host) != 0;
}
