#include "common/counters/request.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "common/base/array.h"
#include "common/measurement/isa.h"
#include "common/measurement/metrics.h"
#include "common/wire/environment.h"

static int export_set(const char *variable, uint32_t members, const char *const *names)
{
    char list[256] = "", *end = list;

    for (unsigned i = 0; names[i]; i++) {
        if (members & 1U << i)
            end = stpcpy(stpcpy(end, end == list ? "" : ","), names[i]);
    }
    int failed = members ? setenv(variable, list, 1) : unsetenv(variable);
    return failed ? -errno : 0;
}

static uint32_t import_set(const char *variable, const char *const *names)
{
    uint32_t members = 0;

    for (const char *word = getenv(variable); word && *word;) {
        size_t length = strcspn(word, ",");

        for (unsigned i = 0; names[i]; i++) {
            if (strncmp(word, names[i], length) == 0 && !names[i][length])
                members |= 1U << i;
        }
        word += length + (word[length] == ',');
    }
    return members;
}

static const char *const yes[] = { "1", NULL };

int counter_request_export(const struct counter_request *request)
{
    const struct {
        const char *variable;
        uint32_t members;
        const char *const *names;
    } sets[] = {
        { ENV_ISA, request->isas, isa_names },
        { ENV_DATA_TYPE, request->data_types, data_type_names },
        { ENV_METRICS, request->metrics, metric_names },
        { ENV_MERGE_RUNS, request->merge_runs, yes },
        { ENV_WHOLE, request->ignores_regions, yes },
        { ENV_THREAD_SCOPE, request->keeps_regions_to_thread, yes },
        { ENV_ALL_KINDS, request->keeps_all_kinds, yes },
    };

    for (size_t i = 0; i < ARRAY_LENGTH(sets); i++) {
        int result = export_set(sets[i].variable, sets[i].members, sets[i].names);

        if (result)
            return result;
    }
    return 0;
}

struct counter_request counter_request_import(void)
{
    return (struct counter_request){
        .isas = import_set(ENV_ISA, isa_names),
        .data_types = import_set(ENV_DATA_TYPE, data_type_names),
        .metrics = import_set(ENV_METRICS, metric_names),
        .merge_runs = import_set(ENV_MERGE_RUNS, yes),
        .ignores_regions = import_set(ENV_WHOLE, yes),
        .keeps_regions_to_thread = import_set(ENV_THREAD_SCOPE, yes),
        .keeps_all_kinds = import_set(ENV_ALL_KINDS, yes),
    };
}
