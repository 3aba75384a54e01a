#include "preload/sources/choose.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

#include "common/base/array.h"
#include "common/base/text.h"

struct attempt {
    const struct source *source;
    bool must_be_exact;
};

/* Best first. The last one always starts. */
static const struct attempt attempts[] = {
    { &papi_source, true },
    { &dbi_source, false },
    { &papi_source, false },
    { &clock_source, false },
};

enum { ATTEMPT_COUNT = ARRAY_LENGTH(attempts) };

struct refusal {
    int error; /* 0 if the source was not tried */
    const char *obstacle;
};

static bool is_tried_again(size_t index, size_t chosen)
{
    for (size_t later = index + 1; later <= chosen; later++) {
        if (attempts[later].source == attempts[index].source)
            return true;
    }
    return false;
}

/* Adds why no better source was taken: each obstacle's cause, without its remedy. */
static void explain_choice(const struct refusal *refusals, size_t chosen,
                           struct process_info *process)
{
    char *reason = process->source_reason;
    size_t size = sizeof(process->source_reason);

    if (attempts[chosen].must_be_exact)
        text_copy(reason + strlen(reason), size - strlen(reason),
                  "; chosen since they count every kind of FLOP, and no width or precision is a "
                  "guess");
    for (size_t i = 0; i < chosen; i++) {
        const struct refusal *refusal = &refusals[i];

        if (!refusal->error || is_tried_again(i, chosen))
            continue;
        snprintf(reason + strlen(reason), size - strlen(reason), "; not %s: %s%.*s",
                 attempts[i].source->name, refusal->error == -EPERM ? "it cannot follow " : "",
                 (int)strcspn(refusal->obstacle, ";"), refusal->obstacle);
    }
}

static bool is_wanted(const struct attempt *attempt, const char *backend)
{
    if (strcmp(backend, "auto") == 0)
        return !attempt->must_be_exact || dbi_is_supported;
    return !attempt->must_be_exact && strcmp(backend, attempt->source->name) == 0;
}

static void set_problem(struct notice *problem, enum notice_kind kind, const char *detail)
{
    problem->kind = kind;
    text_copy(problem->detail, sizeof(problem->detail), detail);
}

const struct source *source_choose(const char *backend, struct source_request request,
                                   struct process_info *process, struct notice *problem)
{
    struct refusal refusals[ATTEMPT_COUNT] = { 0 };

    request.by_name = strcmp(backend, "auto") != 0;
    *problem = (struct notice){ 0 };
    for (size_t i = 0; i < ATTEMPT_COUNT; i++) {
        const struct source *source = attempts[i].source;
        /* The clock stands in for a source that cannot start, to carry the news. */
        bool stands_in = source == &clock_source && *problem->detail;
        struct source_diagnosis diagnosis = { "", "" };

        if (!is_wanted(&attempts[i], backend) && !stands_in)
            continue;
        request.must_be_exact = attempts[i].must_be_exact;
        int result = source->start(&request, process, &diagnosis);
        if (result == 0) {
            text_copy(process->source, sizeof(process->source), source->name);
            explain_choice(refusals, i, process);
            /* Counters see what the engine could not follow. */
            if (!stands_in)
                set_problem(problem, NOTICE_CAVEAT, diagnosis.caveat);
            return source;
        }
        refusals[i] = (struct refusal){ result, diagnosis.obstacle };
        if (result == -EPERM) {
            set_problem(problem, NOTICE_RAN_NATIVELY, diagnosis.obstacle);
        } else if (request.by_name) {
            problem->kind = NOTICE_BACKEND_FAILED;
            snprintf(problem->detail, sizeof(problem->detail), "--backend %s cannot work on %s: %s",
                     source->name, process->host, diagnosis.obstacle);
        }
    }
    return NULL;
}
