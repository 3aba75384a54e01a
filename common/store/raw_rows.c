/* A run's file under runs/: everything that its points were made from. */
#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "common/base/text.h"
#include "common/files/folder.h"
#include "common/store/call_line.h"
#include "common/store/evidence_line.h"
#include "common/store/raw_rows_layout.h"
#include "common/store/row_numbers.h"
#include "common/store/store.h"

const char *const event_role_names[EVENT_ROLE_COUNT + 1] = {
    "flops",     "bytes_loaded", "bytes_stored", "unpriced_instructions", "accesses", "operands",
    "l1_misses", "l2_misses",    "l3_misses",    "fused_flops",           "other",
};

const char *const row_kind_names[ROW_KIND_COUNT + 1] = { "region", "whole", "interval", "code" };

struct contents {
    const struct run_metadata *metadata;
    const struct run *run;
};

static json_object *new_line(const char *type)
{
    json_object *line = json_object_new_object();

    json_put_text(line, "type", type);
    return line;
}

static void put_process_id(json_object *parent, const char *key, const struct run_process *process)
{
    char id[17];

    snprintf(id, sizeof(id), "%016" PRIx64, process->info.id);
    json_put_text(parent, key, id);
}

/* By these, an import knows that the run has taken in a file that holds only them. */
static void put_omitted_processes(json_object *line, const struct run *run)
{
    json_object *ids = json_put(line, "omitted_processes", json_object_new_array());

    for (size_t i = 0; i < run->process_count; i++) {
        const struct run_process *process = run->processes[i];

        if (run_omits(run, process))
            put_process_id(ids, NULL, process);
    }
}

static json_object *header_line(const struct run_metadata *metadata, const struct run *run)
{
    json_object *line = new_line("run");

    json_put_count(line, "version", RAW_ROWS_VERSION);
    json_put_count(line, "row_count", run->row_count);
    json_put_count(line, "call_count", run->call_graph.count);
    json_put_count(line, "passes", metadata->ending.passes);
    json_put_count(line, "missing_ranks", run->missing_ranks);
    json_put_flag(line, "lacks_processes", run->lacks_processes);
    put_omitted_processes(line, run);
    json_put(line, "metadata", run_metadata_to_json(metadata));
    return line;
}

static json_object *process_without_events(const struct run_process *process)
{
    static const char *const states[PROCESS_STATE_COUNT] = { "running", "vanished", "exited",
                                                             "replaced" };
    const struct kept_info *info = &process->info;
    json_object *line = new_line("process");

    put_process_id(line, "id", process);
    json_put_count(line, "pass", info->pass);
    json_put_count(line, "rank", process->rank);
    json_put_text(line, "host", info->host);
    json_put_text(line, "name", info->name);
    json_put_count(line, "pid", info->pid);
    json_put_text(line, "backend", info->source);
    json_put_text(line, "state", states[process->state]);
    json_put_count(line, "end_signal", info->end_signal);
    json_put_count(line, "start_ns", info->start_ns);
    json_put_count(line, "lifetime_ns", info->lifetime_ns);
    json_put_count(line, "stalled_ns", info->stalled_ns);
    json_put_count(line, "sample_period_ns", info->sample_period_ns);
    json_put_flag(line, "knows_off_cpu", info->knows_off_cpu);
    json_put_flag(line, "started_programs", info->started_programs);
    if (info->quota.millicpus) {
        json_put_count(line, "quota_millicpus", info->quota.millicpus);
        json_put_count(line, "quota_group", info->quota.group);
    }
    json_put_flag(line, "misses_flop_kinds", info->events->misses_flop_kinds);
    json_put_count(line, "assumed_access_bits", info->events->assumed_access_bits);
    if (info->events->most_access_bits)
        json_put_count(line, "most_access_bits", info->events->most_access_bits);
    json_put_count(line, "widest_access_bits", info->events->widest_access_bits);
    json_put_count(line, "declared_precision_bits", info->events->declared_precision_bits);
    return line;
}

static json_object *events_to_json(const struct event_set *set)
{
    json_object *events = json_object_new_array();

    for (size_t i = 0; i < set->count; i++) {
        const struct event *event = &set->events[i];
        json_object *object = json_put(events, NULL, json_object_new_object());

        json_put_text(object, "name", event->name);
        json_put_text(object, "role", event_role_names[event->role]);
        json_put(object, "weight", json_object_new_int(event->weight));
        json_put_count(object, "precision_bits", event->precision_bits);
        json_put_count(object, "width_bits", event->width_bits);
        json_put_flag(object, "is_estimate", event->is_estimate);
        if (event->omits_prefetches)
            json_put_flag(object, "omits_prefetches", true);
        if (event->most_weight)
            json_put(object, "most_weight", json_object_new_int(event->most_weight));
        if (event->most_width_bits)
            json_put_count(object, "most_width_bits", event->most_width_bits);
        if (event->pass != PASS_DROPPED)
            json_put_count(object, "pass", event->pass);
    }
    return events;
}

/* The events are most of a process's line, and most processes have those of the one before. */
struct last_events {
    const struct event_set *set;
    json_object *array;
    const char *text; /* the array's */
};

/* Leaves out the closing brace, so that more members can follow. Frees the object. */
static int write_open_object(FILE *file, json_object *object)
{
    const char *line = json_as_line(object);

    if (line)
        fwrite_unlocked(line, 1, strlen(line) - strlen("}"), file);
    json_object_put(object);
    return line ? 0 : -ENOMEM;
}

static int write_process(FILE *file, const struct run_process *process, struct last_events *last)
{
    if (last->set != process->info.events) {
        json_object_put(last->array);
        last->set = process->info.events;
        last->array = events_to_json(last->set);
        last->text = json_as_line(last->array);
    }
    if (!last->text || write_open_object(file, process_without_events(process)))
        return -ENOMEM;
    return fprintf(file, EVENTS_PREFIX "%s}\n", last->text) < 0 ? -errno : 0;
}

static bool needs_escapes(const char *name)
{
    for (; *name; name++) {
        if ((unsigned char)*name < ' ' || *name == '"' || *name == '\\')
            return true;
    }
    return false;
}

/* Opens the row's object, and writes the members that hold text. */
static int write_texts(FILE *file, const struct run_row *labelled)
{
    const char *name = labelled->row.name;
    /* A script that adds up the rows of a program's regions must not meet these among them. */
    bool is_site_in_region = labelled->row.kind == ROW_CODE && labelled->row.parent;

    if (!is_site_in_region && !labelled->place && !labelled->row.instructions &&
        !needs_escapes(name)) {
        fputs_unlocked(ROW_PREFIX, file);
        fputs_unlocked(name, file);
        fputc_unlocked('"', file);
        return 0;
    }
    json_object *object = new_line(is_site_in_region ? "site" : "row");
    json_put_text(object, "region", name);
    if (labelled->place)
        code_place_put(object, labelled->place);
    if (labelled->row.instructions)
        json_put_count(object, "instructions", labelled->row.instructions);
    return write_open_object(file, object);
}

static int write_row(FILE *file, const struct run_row *labelled)
{
    const struct kept_info *process = &labelled->process->info;
    const struct row_numbers numbers = { .row = kept_row_expand(&labelled->row,
                                                                process->events->count),
                                         .pass = process->pass,
                                         .rank = labelled->process->rank,
                                         .thread = labelled->thread,
                                         .event_count = process->events->count };
    char text[ROW_NUMBERS_SIZE];
    int result = write_texts(file, labelled);

    fwrite_unlocked(text, 1, (size_t)(row_numbers_format(&numbers, text) - text), file);
    fputc_unlocked('\n', file);
    return ferror_unlocked(file) ? -errno : result;
}

/* It stands before its row, so that a file which has all its rows is whole. */
static int write_evidence(FILE *file, const struct site_evidence *evidence)
{
    json_object *line = new_line("evidence");

    evidence_put(line, evidence);
    return json_write_line(file, line);
}

static int write_call(FILE *file, const struct named_call *call)
{
    json_object *line = new_line("call");

    call_put(line, call);
    return json_write_line(file, line);
}

static int write_contents(FILE *file, const void *context)
{
    const struct contents *contents = context;
    struct run_row *const *rows = contents->run->rows;
    struct last_events last_events = { 0 };
    int result = json_write_line(file, header_line(contents->metadata, contents->run));

    for (size_t i = 0; result == 0 && i < contents->run->row_count; i++) {
        if (i == 0 || rows[i]->process != rows[i - 1]->process)
            result = write_process(file, rows[i]->process, &last_events);
        if (result == 0 && rows[i]->row.evidence)
            result = write_evidence(file, rows[i]->row.evidence);
        if (result == 0)
            result = write_row(file, rows[i]);
    }
    for (size_t i = 0; result == 0 && i < contents->run->call_graph.count; i++)
        result = write_call(file, &contents->run->call_graph.calls[i]);
    json_object_put(last_events.array);
    return result;
}

int store_raw_rows(const char *folder, const struct run_metadata *metadata, const struct run *run)
{
    char *runs = text_format("%s/runs", folder);
    char *path = text_format("%s/runs/%s.jsonl", folder, metadata->run_id);
    int result = runs && path ? results_make_folder(runs) : -ENOMEM;

    if (result == 0)
        result = results_write_file(path, write_contents, &(struct contents){ metadata, run });
    free(path);
    free(runs);
    return result;
}
