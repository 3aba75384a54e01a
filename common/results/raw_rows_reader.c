#include "common/results/raw_rows_reader.h"

#include <errno.h>
#include <stdlib.h>

#include "common/base/text.h"
#include "common/results/jsonl.h"
#include "common/results/store.h"

enum { KNOWN_VERSION = 1 };

struct loader {
    struct run *run;
    struct run_process *process; /* that the next rows belong to */
    uint32_t passes;
};

static uint64_t get_count(json_object *object, const char *key)
{
    return json_object_get_uint64(json_object_object_get(object, key));
}

static bool get_flag(json_object *object, const char *key)
{
    return json_object_get_boolean(json_object_object_get(object, key));
}

struct code_place code_place_get(json_object *parent)
{
    json_object *code = json_object_object_get(parent, "code");

    return (struct code_place){
        .function = (char *)json_get_text(code, "function"),
        .module = (char *)json_get_text(code, "module"),
        .source = (char *)json_get_text(code, "source"),
        .loop = (char *)json_get_text(code, "loop"),
        .inlined = (char *)json_get_text(code, "inlined"),
    };
}

static bool read_event(json_object *object, struct event *event)
{
    int role = json_get_choice(object, "role", event_role_names);

    text_copy(event->name, sizeof(event->name), json_get_text(object, "name") ?: "");
    event->role = (enum event_role)role;
    event->weight = json_object_get_int(json_object_object_get(object, "weight"));
    event->precision_bits = get_count(object, "precision_bits");
    event->width_bits = get_count(object, "width_bits");
    event->is_estimate = get_flag(object, "is_estimate");
    event->pass = json_object_object_get(object, "pass") ? get_count(object, "pass") : PASS_DROPPED;
    return role >= 0;
}

static int read_process(json_object *line, struct loader *loader)
{
    json_object *events = json_object_object_get(line, "events");
    struct process_info info = {
        .id = strtoull(json_get_text(line, "id") ?: "", NULL, 16),
        .pass = get_count(line, "pass"),
        .start_ns = get_count(line, "start_ns"),
        .events = { .count = json_get_length(events),
                    .misses_flop_kinds = get_flag(line, "misses_flop_kinds"),
                    .assumed_access_bits = get_count(line, "assumed_access_bits"),
                    .widest_access_bits = get_count(line, "widest_access_bits"),
                    .declared_precision_bits = get_count(line, "declared_precision_bits") },
    };

    if (info.pass >= PASS_MAX || info.events.count > EVENT_MAX)
        return -EBADMSG;
    for (size_t i = 0; i < info.events.count; i++) {
        if (!read_event(json_object_array_get_idx(events, i), &info.events.events[i]))
            return -EBADMSG;
    }
    text_copy(info.host, sizeof(info.host), json_get_text(line, "host") ?: "");
    loader->process = run_process(loader->run, &info);
    if (!loader->process)
        return -ENOMEM;
    loader->process->rank = get_count(line, "rank");
    return 0;
}

static int read_row(json_object *line, struct loader *loader)
{
    json_object *counts = json_object_object_get(line, "counts");
    int kind = json_get_choice(line, "kind", row_kind_names);
    struct row row = {
        .thread.serial = get_count(line, "thread_serial"),
        .name = (char *)json_get_text(line, "region"),
        .kind = (enum row_kind)kind,
        .busy_cores = get_count(line, "busy_cores"),
        .outermost = get_flag(line, "outermost"),
        .incomplete = get_flag(line, "incomplete"),
        .calls = get_count(line, "calls"),
        .first_ns = get_count(line, "first_ns"),
        .last_ns = get_count(line, "last_ns"),
        .totals = { .time_ns = get_count(line, "time_ns"),
                    .uncounted_ns = get_count(line, "uncounted_ns"),
                    .scaled_ns = get_count(line, "scaled_ns"),
                    .overhead_ps = get_count(line, "overhead_ps") },
    };

    if (!loader->process || !row.name || kind < 0 ||
        json_get_length(counts) != loader->process->info.events.count)
        return -EBADMSG;
    for (size_t i = 0; i < loader->process->info.events.count; i++)
        row.totals.events[i] = json_object_get_uint64(json_object_array_get_idx(counts, i));
    size_t index = loader->run->row_count;
    int result = run_put_row(loader->run, loader->process, &row);
    if (result || loader->run->row_count == index)
        return result ? result : -EBADMSG;
    struct code_place place = code_place_get(line);
    loader->run->rows[index]->thread = get_count(line, "thread");
    return place.function ? code_place_copy(&place, &loader->run->rows[index]->place) : 0;
}

static int read_line(json_object *line, void *context)
{
    enum { RUN, PROCESS, ROW };
    static const char *const types[] = { "run", "process", "row", NULL };
    struct loader *loader = context;

    switch (json_get_choice(line, "type", types)) {
    case RUN:
        loader->passes = get_count(line, "passes");
        loader->run->missing_ranks = get_count(line, "missing_ranks");
        return get_count(line, "version") == KNOWN_VERSION ? 0 : -EBADMSG;
    case PROCESS:
        return read_process(line, loader);
    case ROW:
        return read_row(line, loader);
    default:
        return 0;
    }
}

int raw_rows_load(const char *path, struct run *run, uint32_t *passes)
{
    struct loader loader = { .run = run };
    size_t bad_lines = 0;
    int result = jsonl_read(path, read_line, &loader, &bad_lines);

    *passes = loader.passes;
    bool is_whole = !bad_lines && run->row_count && *passes >= 1 && *passes <= PASS_MAX;
    return result ? result : is_whole ? 0 : -EBADMSG;
}
