#include "cli/runs/opened_run.h"

#include "common/base/array.h"
#include "common/base/text.h"
#include "common/console/log.h"
#include "common/files/jsonl.h"
#include "common/points/code_points.h"
#include "common/store/raw_rows_reader.h"

void opened_run_open(struct opened_run *run, const struct shelf_entry *entry)
{
    char *path = text_format("%s/runs/%s.jsonl", entry->machine->folder, entry->run->id);
    uint32_t passes = 0;

    *run = (struct opened_run){ .machine = entry->machine, .stored = entry->run };
    int result = path ? raw_rows_load(path, &run->rows, &passes) : -ENOMEM;
    result = result ?: samples_from_run(&run->rows, passes, &run->samples);
    run->has_rows = result == 0;
    if (result && result != -ENOENT)
        log_warning("cannot read %s: %s; only the points as profiled are left", path ?: "raw rows",
                    result == -EBADMSG ? "it is damaged" : strerror(-result));
    free(path);
}

void opened_run_close(struct opened_run *run)
{
    for (size_t mode = 0; mode < AGGREGATION_COUNT; mode++)
        marks_free(&run->by_mode[mode]);
    free(run->samples.items);
    run_clear(&run->rows);
}

static enum aggregation recorded_mode(const struct opened_run *run)
{
    int mode = choice_index(run->stored->aggregation, aggregation_names);

    return mode < 0 ? AGGREGATION_NOT_GIVEN : (enum aggregation)mode;
}

enum aggregation opened_run_usual_mode(const struct opened_run *run)
{
    if (recorded_mode(run) != AGGREGATE_GLOBAL || !run->has_rows || !run->samples.count)
        return recorded_mode(run);
    if (run->rows.has_regions)
        return AGGREGATE_REGION_MERGED;
    if (run_counts_only_totals(&run->rows))
        return AGGREGATE_GLOBAL;
    return opened_run_gives(run, AGGREGATE_FUNCTION) ? AGGREGATE_FUNCTION : AGGREGATE_GLOBAL;
}

const char *opened_run_mode_name(const struct opened_run *run, enum aggregation mode)
{
    return aggregation_names[mode] ?: run->stored->aggregation;
}

static bool rows_give(const struct opened_run *run, enum aggregation mode)
{
    return run->has_rows && mode != AGGREGATION_NOT_GIVEN &&
           aggregation_is_possible(&run->samples, mode);
}

bool opened_run_gives(const struct opened_run *run, enum aggregation mode)
{
    return rows_give(run, mode) || mode == recorded_mode(run);
}

/* Raw rows are preferred even for the recorded mode: they know the threads that were busy. */
const struct marks *opened_run_marks(struct opened_run *run, enum aggregation mode)
{
    const struct stored_run *stored = run->stored;
    const char *name = aggregation_names[mode] ?: "MODE";

    if (rows_give(run, mode)) {
        if (run->by_mode[mode].items ||
            marks_from_samples(&run->samples, mode, stored->name, &run->by_mode[mode]) == 0)
            return &run->by_mode[mode];
        log_error("out of memory; choose a coarser --aggregation");
    } else if (mode == recorded_mode(run)) {
        return &stored->recorded;
    } else if (run->has_rows) {
        log_error("run %s of %s was not counted by %s", stored->id, stored->name, name);
        log_hint("profile it with --backend dbi --aggregation %s", name);
    } else {
        log_error("run %s of %s has no raw rows, so its points are only by %s", stored->id,
                  stored->name, stored->aggregation);
        log_hint("give --aggregation %s, or profile it again with carm", stored->aggregation);
    }
    return NULL;
}

const char *point_title(enum aggregation mode)
{
    static const char *const titles[AGGREGATION_COUNT + 1] = {
        [AGGREGATE_RANK] = "Rank",
        [AGGREGATE_THREAD] = "Thread",
        [AGGREGATE_REGION_MERGED] = "Region",
        [AGGREGATE_REGION_PER_THREAD] = "Region",
        [AGGREGATE_FUNCTION] = "Function",
        [AGGREGATE_LOOP] = "Loop",
    };

    return titles[mode] ?: "Point";
}
