#include <stdio.h>
#include <string.h>

#include "common/base/array.h"
#include "common/base/text.h"
#include "preload/sources/source.h"

/* Best first. The last one always starts. */
static const struct source *const sources[] = { &dbi_source, &clock_source };

const struct source *source_choose(const char *backend, struct process_info *process,
                                   struct notice *problem)
{
    const struct source *source = &clock_source;
    bool by_name = strcmp(backend, "auto") != 0;
    char *reason = process->source_reason;
    const size_t reason_size = sizeof(process->source_reason);

    *problem = (struct notice){ 0 };
    for (size_t i = 0; i < ARRAY_LENGTH(sources); i++) {
        const char *obstacle = "";

        source = sources[i];
        if (by_name && strcmp(backend, source->name) != 0 && source != &clock_source)
            continue;
        process->events.count = 0;
        enum source_readiness readiness = source->start(&process->events, &obstacle);
        if (readiness == SOURCE_READY)
            break;
        if (readiness == SOURCE_UNSAFE_HERE) {
            snprintf(reason, reason_size, "times only, as %s cannot follow %s", source->name,
                     obstacle);
            problem->kind = NOTICE_RAN_NATIVELY;
            text_copy(problem->detail, sizeof(problem->detail), obstacle);
            continue;
        }
        snprintf(reason, reason_size, "times only, as %s cannot work: %s", source->name, obstacle);
        if (by_name) {
            problem->kind = NOTICE_BACKEND_FAILED;
            snprintf(problem->detail, sizeof(problem->detail), "--backend %s cannot work on %s: %s",
                     source->name, process->host, obstacle);
        }
    }
    text_copy(process->source, sizeof(process->source), source->name);
    if (!*reason)
        text_copy(reason, reason_size, source->strength);
    return source;
}
