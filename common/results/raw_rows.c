/* A run's file under runs/: everything that its points were made from. */
#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>

#include "common/base/text.h"
#include "common/results/folder.h"
#include "common/results/store.h"

enum { RAW_ROWS_VERSION = 1 };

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

static json_object *header_line(const struct run_metadata *metadata)
{
    json_object *line = new_line("run");

    json_put_count(line, "version", RAW_ROWS_VERSION);
    json_put_count(line, "passes", metadata->ending.passes);
    json_put(line, "metadata", run_metadata_to_json(metadata));
    return line;
}

static json_object *process_line(const struct run_process *process)
{
    static const char *const states[PROCESS_STATE_COUNT] = { "running", "vanished", "exited" };
    const struct process_info *info = &process->info;
    json_object *line = new_line("process");
    char id[17];

    snprintf(id, sizeof(id), "%016" PRIx64, info->id);
    json_put_text(line, "id", id);
    json_put_count(line, "pass", info->pass);
    json_put_count(line, "rank", process->rank);
    json_put_text(line, "host", info->host);
    json_put_text(line, "backend", info->source);
    json_put_text(line, "state", states[process->state]);
    json_put_count(line, "start_ns", info->start_ns);
    json_put_flag(line, "misses_flop_kinds", info->events.misses_flop_kinds);
    json_put_count(line, "assumed_access_bits", info->events.assumed_access_bits);
    json_put_count(line, "widest_access_bits", info->events.widest_access_bits);
    json_put_count(line, "declared_precision_bits", info->events.declared_precision_bits);
    json_object *events = json_put(line, "events", json_object_new_array());
    for (size_t i = 0; i < info->events.count; i++) {
        const struct event *event = &info->events.events[i];
        json_object *object = json_put(events, NULL, json_object_new_object());

        json_put_text(object, "name", event->name);
        json_put_text(object, "role", event_role_names[event->role]);
        json_put(object, "weight", json_object_new_int(event->weight));
        json_put_count(object, "precision_bits", event->precision_bits);
        json_put_count(object, "width_bits", event->width_bits);
        json_put_flag(object, "is_estimate", event->is_estimate);
        if (event->pass != PASS_DROPPED)
            json_put_count(object, "pass", event->pass);
    }
    return line;
}

static json_object *row_line(const struct run_row *labelled)
{
    const struct row *row = &labelled->row;
    const struct process_info *process = &labelled->process->info;
    json_object *line = new_line("row");

    json_put_count(line, "pass", process->pass);
    json_put_count(line, "rank", labelled->process->rank);
    json_put_count(line, "thread", labelled->thread);
    json_put_count(line, "thread_serial", row->thread.serial);
    json_put_text(line, "region", row->name);
    json_put_text(line, "kind", row_kind_names[row->kind]);
    code_place_put(line, &labelled->place);
    if (row->kind != ROW_REGION)
        json_put_count(line, "busy_cores", row->busy_cores);
    json_put_flag(line, "outermost", row->outermost);
    json_put_flag(line, "incomplete", row->incomplete);
    json_put_count(line, "calls", row->calls);
    json_put_count(line, "first_ns", row->first_ns);
    json_put_count(line, "last_ns", row->last_ns);
    json_put_count(line, "time_ns", row->totals.time_ns);
    json_put_count(line, "uncounted_ns", row->totals.uncounted_ns);
    json_put_count(line, "scaled_ns", row->totals.scaled_ns);
    json_put_count(line, "overhead_ps", row->totals.overhead_ps);
    json_object *counts = json_put(line, "counts", json_object_new_array());
    for (size_t i = 0; i < process->events.count; i++)
        json_put_count(counts, NULL, row->totals.events[i]);
    return line;
}

static int write_contents(FILE *file, const void *context)
{
    const struct contents *contents = context;
    struct run_row *const *rows = contents->run->rows;
    int result = json_write_line(file, header_line(contents->metadata));

    for (size_t i = 0; result == 0 && i < contents->run->row_count; i++) {
        if (i == 0 || rows[i]->process != rows[i - 1]->process)
            result = json_write_line(file, process_line(rows[i]->process));
        if (result == 0)
            result = json_write_line(file, row_line(rows[i]));
    }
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
