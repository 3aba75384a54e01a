#include "preload/sources/choose.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

#include "common/base/array.h"
#include "common/base/text.h"

/* Best first. The last one always starts. */
static const struct source *const sources[] = { &papi_source, &dbi_source, &clock_source };

/* Adds an obstacle's cause, without its remedy, to the reasons for not using better sources. */
static void note_refusal(char *refusals, const struct source *source, int error,
                         const char *obstacle)
{
    size_t used = strlen(refusals);

    snprintf(refusals + used, NOTICE_DETAIL_SIZE - used, "; not %s: %s%.*s", source->name,
             error == -EPERM ? "it cannot follow " : "", (int)strcspn(obstacle, ";"), obstacle);
}

const struct source *source_choose(const char *backend, struct source_request request,
                                   struct process_info *process, struct notice *problem)
{
    char refusals[NOTICE_DETAIL_SIZE] = "";

    request.by_name = strcmp(backend, "auto") != 0;
    *problem = (struct notice){ 0 };
    for (size_t i = 0; i < ARRAY_LENGTH(sources); i++) {
        const struct source *source = sources[i];
        bool is_wanted = !request.by_name || strcmp(backend, source->name) == 0;
        /* The clock stands in for a source that cannot start, to carry the news. */
        bool stands_in = source == &clock_source && *problem->detail;
        struct source_diagnosis diagnosis = { "", "" };

        if (!is_wanted && !stands_in)
            continue;
        int result = source->start(&request, process, &diagnosis);
        if (result == 0) {
            size_t used = strlen(process->source_reason);

            text_copy(process->source, sizeof(process->source), source->name);
            text_copy(process->source_reason + used, sizeof(process->source_reason) - used,
                      refusals);
            if (*diagnosis.caveat) {
                problem->kind = NOTICE_CAVEAT;
                text_copy(problem->detail, sizeof(problem->detail), diagnosis.caveat);
            }
            return source;
        }
        note_refusal(refusals, source, result, diagnosis.obstacle);
        if (result == -EPERM) {
            problem->kind = NOTICE_RAN_NATIVELY;
            text_copy(problem->detail, sizeof(problem->detail), diagnosis.obstacle);
        } else if (request.by_name) {
            problem->kind = NOTICE_BACKEND_FAILED;
            snprintf(problem->detail, sizeof(problem->detail), "--backend %s cannot work on %s: %s",
                     source->name, process->host, diagnosis.obstacle);
        }
    }
    return NULL;
}
