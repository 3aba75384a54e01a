#include "common/results/raw_rows_reader.h"

#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "common/base/text.h"
#include "common/results/jsonl.h"
#include "common/results/row_numbers.h"
#include "common/results/store.h"

struct loader {
    struct run *run;
    struct run_process *process; /* that the next rows belong to */
    uint32_t passes;
    json_tokener *tokener;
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
        .pid = get_count(line, "pid"),
        .end_signal = get_count(line, "end_signal"),
        .sample_period_ns = get_count(line, "sample_period_ns"),
        .knows_off_cpu = get_flag(line, "knows_off_cpu"),
        .started_programs = get_flag(line, "started_programs"),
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
    text_copy(info.name, sizeof(info.name), json_get_text(line, "name") ?: "");
    text_copy(info.source, sizeof(info.source), json_get_text(line, "backend") ?: "");
    loader->process = run_process(loader->run, &info);
    if (!loader->process)
        return -ENOMEM;
    loader->process->rank = get_count(line, "rank");
    return 0;
}

static int put_row(struct loader *loader, json_object *texts, struct row_numbers *numbers)
{
    struct run *run = loader->run;
    size_t index = run->row_count;

    numbers->row.name = (char *)json_get_text(texts, "region");
    if (!loader->process || !numbers->row.name ||
        numbers->event_count != loader->process->info.events->count)
        return -EBADMSG;
    int result = run_put_row(run, loader->process, &numbers->row);
    if (result || run->row_count == index)
        return result ? result : -EBADMSG;
    struct code_place place = code_place_get(texts);
    run->rows[index]->thread = numbers->thread;
    return place.function ? run_place_row(run, run->rows[index], &place) : 0;
}

/* A row as carm wrote it needs json-c only for its texts. */
static int read_own_row(const char *line, const char *end, void *context)
{
    struct row_numbers numbers;
    const char *texts_end = text_starts_with(line, "{\"type\":\"row\",")
                                ? row_numbers_parse(line, end, &numbers)
                                : NULL;
    struct loader *loader = context;

    if (!texts_end || texts_end - line > INT_MAX)
        return JSONL_NOT_TAKEN;
    json_tokener_reset(loader->tokener);
    json_object_put(json_tokener_parse_ex(loader->tokener, line, (int)(texts_end - line)));
    bool is_open = json_tokener_get_error(loader->tokener) == json_tokener_continue;
    json_object *texts = is_open ? json_tokener_parse_ex(loader->tokener, "}", 1) : NULL;
    int result = texts ? put_row(loader, texts, &numbers) : JSONL_NOT_TAKEN;
    json_object_put(texts);
    return result;
}

static int read_header(json_object *line, struct loader *loader)
{
    uint64_t version = get_count(line, "version");

    loader->passes = get_count(line, "passes");
    loader->run->missing_ranks = get_count(line, "missing_ranks");
    return version >= 1 && version <= RAW_ROWS_VERSION ? 0 : -EBADMSG;
}

static int read_line(json_object *line, void *context)
{
    enum { RUN, PROCESS, ROW };
    static const char *const types[] = { "run", "process", "row", NULL };
    struct loader *loader = context;
    struct row_numbers numbers;

    switch (json_get_choice(line, "type", types)) {
    case RUN:
        return read_header(line, loader);
    case PROCESS:
        return read_process(line, loader);
    case ROW:
        return row_numbers_from_json(line, &numbers) ? put_row(loader, line, &numbers) : -EBADMSG;
    default:
        return 0;
    }
}

int raw_rows_load(const char *path, struct run *run, uint32_t *passes)
{
    struct loader loader = { .run = run, .tokener = json_tokener_new() };
    struct jsonl_reader reader = { .visit = read_line,
                                   .shortcut = read_own_row,
                                   .context = &loader };

    if (!loader.tokener)
        return -ENOMEM;
    int result = jsonl_read_path(path, &reader);
    json_tokener_free(loader.tokener);
    *passes = loader.passes;
    bool is_whole = !reader.bad_lines && run->row_count && *passes >= 1 && *passes <= PASS_MAX;
    return result ? result : is_whole ? 0 : -EBADMSG;
}
