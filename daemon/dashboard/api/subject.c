#include "daemon/dashboard/api/subject.h"

#include "common/base/array.h"
#include "common/base/text.h"
#include "common/points/code_points.h"
#include "common/store/raw_rows_reader.h"
#include "daemon/collector/live_view.h"

/* Beside the bits of the modes that the raw rows give. */
enum { HAS_REGIONS = 1 << AGGREGATION_COUNT, COUNTS_ONLY_TOTALS = HAS_REGIONS << 1 };

static uint32_t traits_of(const struct run *run)
{
    return (run->has_regions ? HAS_REGIONS : 0) |
           (run_counts_only_totals(run) ? COUNTS_ONLY_TOTALS : 0);
}

void subject_clear(struct subject *subject)
{
    roofs_free(&subject->judge.roofs);
    free(subject->samples.items);
    run_clear(&subject->raw_rows);
}

bool subject_load_samples(struct subject *subject)
{
    uint32_t passes = 0;

    if (subject->has_tried_samples)
        return subject->samples_error == 0;
    subject->has_tried_samples = true;
    if (subject->live) {
        subject->samples_error = live_run_samples(subject->live, &subject->samples);
        return subject->samples_error == 0;
    }
    char *path = text_format("%s/runs/%s.jsonl", subject->machine->folder, subject->stored->id);
    subject->samples_error = path ? raw_rows_load(path, &subject->raw_rows, &passes) : -ENOMEM;
    if (subject->samples_error == 0)
        subject->samples_error = samples_from_run(&subject->raw_rows, passes, &subject->samples);
    free(path);
    return subject->samples_error == 0;
}

/* A stored run remembers them. */
static uint32_t possible_modes(struct subject *subject)
{
    const struct samples *samples = &subject->samples;
    struct live_run *live = subject->live;

    if (live) {
        uint32_t modes = live_run_possible_modes(live);

        return live->is_finishing ? modes : modes | traits_of(&live->run);
    }
    uint32_t modes = subject->stored->possible_modes;
    if (modes || !subject_load_samples(subject))
        return modes;
    for (enum aggregation mode = 0; mode < AGGREGATION_COUNT; mode++)
        modes |= (uint32_t)aggregation_is_possible(samples, mode) << mode;
    return subject->stored->possible_modes = modes | traits_of(&subject->raw_rows);
}

bool subject_rows_give(struct subject *subject, int mode)
{
    return mode != NO_MODE && possible_modes(subject) >> mode & 1;
}

bool subject_has_regions(struct subject *subject)
{
    return possible_modes(subject) & HAS_REGIONS;
}

const char *subject_recorded_name(const struct subject *subject)
{
    return subject->stored ? subject->stored->aggregation
                           : aggregation_names[subject->live->request.aggregation];
}

int subject_usual_mode(struct subject *subject)
{
    int recorded = choice_index(subject_recorded_name(subject), aggregation_names);
    bool shows_functions = recorded == AGGREGATE_GLOBAL && !subject_has_regions(subject) &&
                           subject_rows_give(subject, AGGREGATE_FUNCTION) &&
                           !(possible_modes(subject) & COUNTS_ONLY_TOTALS);

    return shows_functions ? AGGREGATE_FUNCTION : recorded;
}

/* A live run's programs and debug information are opened only once its functions are asked for. */
static bool has_places(struct subject *subject, int mode)
{
    struct live_run *live = subject->live;

    if (!live || !aggregation_is_by_code((enum aggregation)mode))
        return true;
    return collector_name_code(subject->collector, live) == 0;
}

const struct marks *subject_marks(struct subject *subject, int mode)
{
    struct stored_run *stored = subject->stored;

    if (!subject_rows_give(subject, mode))
        return NULL;
    struct marks *marks = stored ? &stored->by_mode[mode]
                                 : live_run_kept_marks(subject->live, (enum aggregation)mode);
    if (!marks->items && has_places(subject, mode) && subject_load_samples(subject) &&
        marks_from_samples(&subject->samples, (enum aggregation)mode,
                           stored ? stored->name : subject->live->request.app_name, marks))
        marks_free(marks);
    return marks->items ? marks : NULL;
}

int request_aggregation(struct request *request, json_object **refusal)
{
    const char *name = request_text(request, "aggregation");
    int mode = choice_index(name, aggregation_names);

    if (name && mode == NO_MODE)
        *refusal = request_fail(request, HTTP_BAD_REQUEST,
                                "'%s' is no aggregation; /api/v1/about lists them", name);
    return mode;
}

json_object *refuse_unknown_run(struct request *request, const char *id)
{
    return request_fail(request, HTTP_NOT_FOUND,
                        "that machine has no run '%s'; /api/v1/runs lists its runs", id);
}
