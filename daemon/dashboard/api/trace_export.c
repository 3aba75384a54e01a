/* The routes that place the trace of Paraver mode under a roof, and export it. */
#include "common/base/array.h"
#include "common/paraver/export.h"
#include "common/paraver/query/selection.h"
#include "common/paraver/roof_choice.h"
#include "daemon/dashboard/api/api.h"

/* Which ceilings a request's roof is built from. A NULL field excludes nothing. */
struct ceiling_filter {
    const char *ratio;      /* "2:1", or "1:1 in place" */
    const char *operations; /* names, with commas between them */
};

static bool is_listed(const char *list, const char *name)
{
    while (*list) {
        size_t length = strcspn(list, ",");

        if (length == strlen(name) && strncmp(list, name, length) == 0)
            return true;
        list += length;
        list += strspn(list, ",");
    }
    return false;
}

static bool is_wanted(const struct ceiling_filter *ceilings, const struct measured_rate *measured)
{
    char ratio[ACCESS_PATTERN_TEXT_SIZE];

    if (!measured->is_memory)
        return !ceilings->operations ||
               is_listed(ceilings->operations, operation_names[measured->operation]);
    access_pattern_format(measured->pattern, ratio);
    return !ceilings->ratio || strcmp(ceilings->ratio, ratio) == 0;
}

/* Returns 0 or -ENOMEM. */
static int build_roofs(struct request *request, const struct stored_benchmarks *all,
                       struct roofs *roofs)
{
    const struct ceiling_filter ceilings = { request_text(request, "ratio"),
                                             request_text(request, "operations") };
    const struct roof_filter filter = request_roof_filter(request);
    struct stored_benchmarks wanted = { .items = calloc(all->count + 1, sizeof(*all->items)) };

    if (!wanted.items)
        return -ENOMEM;
    for (size_t i = 0; i < all->count; i++) {
        if (is_wanted(&ceilings, &all->items[i].measured))
            wanted.items[wanted.count++] = all->items[i];
    }
    int result = stored_benchmarks_roofs(&wanted, &filter, roofs);
    for (size_t i = 0; ceilings.operations && i < roofs->count; i++)
        roofs->items[i].compute.usual = roofs->items[i].compute.highest;
    free(wanted.items);
    return result;
}

/* A parameter replaces what the command line declared. */
static struct prv_roof_request read_roof_request(struct request *request)
{
    int type = choice_index(request_text(request, "type"), data_type_names);
    struct prv_roof_request wanted = {
        .machine_name = request_text(request, "machine"),
        .declared = request->dashboard->trace->options.declared,
        .needs_declared_type = type >= 0,
        .per_thread = request_number(request, "normalize") == 1,
    };

    if (type >= 0)
        wanted.declared.data_types = 1U << type;
    if (request_text(request, "isa"))
        wanted.declared.isas = 0;
    return wanted;
}

/* `trace` may be NULL. Returns 0 or -ENOMEM; either way the caller clears the choice. */
static int choose_roof(struct request *request, const struct prv_trace *trace,
                       struct prv_roof_choice *choice)
{
    struct catalog *catalog = &request->dashboard->catalog;
    int result = 0;

    *choice = (struct prv_roof_choice){ .request = read_roof_request(request) };
    catalog_refresh_unless_busy(catalog);
    pthread_mutex_lock(&catalog->lock);
    for (size_t i = 0; result == 0 && i < catalog->machine_count; i++) {
        const struct stored_machine *machine = catalog->machines[i];
        struct roofs roofs;

        if (!prv_roof_choice_can_take(choice, machine->name))
            continue;
        result = build_roofs(request, &machine->benchmarks, &roofs);
        if (result == 0)
            result = prv_roof_choice_offer(choice, machine->name, roofs);
    }
    pthread_mutex_unlock(&catalog->lock);
    prv_roof_choice_finish(choice, trace);
    return result;
}

/* The trace must be loaded. */
static struct prv_export_request export_request_for(const struct served_trace *served,
                                                    const struct prv_roof_choice *choice)
{
    return (struct prv_export_request){ .trace = served->trace,
                                        .window = served->window,
                                        .roofline = prv_roof_choice_roofline(choice),
                                        .protocol = stdout };
}

/* After a failed load, an export would pass for the whole trace, or ignore the window. */
static const char *obstacle_to(const struct served_trace *served,
                               const struct prv_roof_choice *choice, enum prv_export which)
{
    const struct prv_export_request export = export_request_for(served, choice);

    if (served->has_failed)
        return "the trace or its window could not be read whole; mend it and start carm gui again";
    return prv_export_obstacle(&export, which);
}

json_object *api_trace_roof(struct request *request)
{
    const struct served_trace *served = request->dashboard->trace;
    struct prv_roof_choice choice;

    if (!served)
        return refuse_without_trace(request);
    bool is_loaded = served->is_loaded;
    int result = choose_roof(request, is_loaded ? served->trace : NULL, &choice);
    json_object *answer = result ? NULL : json_object_new_object();
    if (choice.machine_name) {
        json_object *roof = json_put(answer, "roof", json_object_new_object());

        json_put_text(roof, "machine", choice.machine_name);
        json_put_text(roof, "isa", isa_names[choice.roof.isa]);
        json_put_text(roof, "type", data_type_names[choice.roof.type]);
        json_put_count(roof, "threads", choice.roof.threads);
        json_put_real(roof, "frequency_hz", choice.roof.frequency_hz);
        json_put_flag(roof, "suits_trace", choice.suits_trace);
    }
    json_object *exports = json_put(answer, "exports", json_object_new_array());
    for (enum prv_export which = 0; is_loaded && which < PRV_EXPORT_COUNT; which++) {
        json_object *item = json_put(exports, NULL, json_object_new_object());
        const char *obstacle = obstacle_to(served, &choice, which);

        json_put_text(item, "name", prv_export_names[which]);
        if (obstacle)
            json_put_text(item, "obstacle", obstacle);
    }
    prv_roof_choice_clear(&choice);
    return answer;
}

static bool is_selected(const void *context, const struct prv_thread *thread, uint32_t index)
{
    const struct prv_selection *selection = context;
    uint64_t start_ns = thread->bursts[index].start_ns;

    return start_ns >= selection->filter->from_ns && start_ns <= selection->filter->to_ns &&
           prv_selection_keeps(selection, thread, thread->first_burst + index);
}

static json_object *write_export(struct request *request, const struct prv_roof_choice *choice,
                                 const struct prv_filter *filter, enum prv_export which)
{
    struct served_trace *served = request->dashboard->trace;
    const char *obstacle = obstacle_to(served, choice, which);
    struct prv_export_request export = export_request_for(served, choice);
    struct prv_exported exported = { 0 };
    struct prv_messages messages = { 0 };

    if (obstacle)
        return request_fail(request, HTTP_CONFLICT, "cannot export %s: %s", prv_export_names[which],
                            obstacle);
    const struct prv_selection selection = prv_selection_of(served->index, filter);
    export.only_painted = filter->only_painted;
    if (request_number(request, "filtered") == 1)
        export.keeps = is_selected;
    export.context = &selection;
    pthread_mutex_lock(&served->export_locks[which]);
    int result = prv_export_write(&export, which, &exported, &messages);
    pthread_mutex_unlock(&served->export_locks[which]);

    json_object *answer =
        result ? request_fail(request, HTTP_SERVER_ERROR, "%s", prv_error_text(&messages, result))
               : json_object_new_object();
    json_object *files = json_put(answer, "files", json_object_new_array());
    json_object *warnings = json_put(answer, "warnings", json_object_new_array());
    for (size_t i = 0; i < exported.count; i++)
        json_put_text(files, NULL, exported.paths[i]);
    for (size_t i = 0; i < messages.warnings.count; i++)
        json_put_text(warnings, NULL, messages.warnings.items[i]);
    prv_exported_clear(&exported);
    prv_messages_clear(&messages);
    return answer;
}

json_object *api_trace_export(struct request *request)
{
    struct prv_filter filter;
    json_object *answer = read_trace_filter(request, &filter);
    const char *name = request_text(request, "name") ?: "";
    int which = choice_index(name, prv_export_names);
    struct prv_roof_choice choice;

    if (request->status != HTTP_OK)
        return answer;
    if (which < 0)
        return request_fail(request, HTTP_BAD_REQUEST,
                            "'%s' is no export; /api/v1/paraver/roof lists them", name);
    if (choose_roof(request, request->dashboard->trace->trace, &choice) == 0)
        answer = write_export(request, &choice, &filter, (enum prv_export)which);
    prv_roof_choice_clear(&choice);
    return answer;
}
