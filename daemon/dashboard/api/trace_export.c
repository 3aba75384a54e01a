/* The routes that place the trace of Paraver mode under a roof, and export it. */
#include "common/base/array.h"
#include "common/paraver/export.h"
#include "daemon/dashboard/api/api.h"

struct placing {
    char *machine; /* NULL if there is no roof */
    struct roof roof;
    bool suits_trace;
    struct prv_roofline roofline;
    struct prv_export_request export;
};

/* A card's choice of ceilings. A NULL field excludes nothing. */
struct ceiling_wish {
    const char *ratio;      /* "2:1", or "1:1 in place" */
    const char *operations; /* names, with commas between them */
};

static bool is_listed(const char *list, const char *name)
{
    for (size_t length; *list; list += length + (list[length] == ',')) {
        length = strcspn(list, ",");
        if (length == strlen(name) && strncmp(list, name, length) == 0)
            return true;
    }
    return false;
}

static bool is_wished(const struct ceiling_wish *wish, const struct roof_sample *sample)
{
    char ratio[48];

    if (!sample->is_memory)
        return !wish->operations || is_listed(wish->operations, operation_names[sample->operation]);
    snprintf(ratio, sizeof(ratio), "%u:%u%s", sample->pattern.loads, sample->pattern.stores,
             sample->pattern.in_place ? " in place" : "");
    return !wish->ratio || strcmp(wish->ratio, ratio) == 0;
}

/* Returns 0 or -ENOMEM. */
static int wished_roofs(struct request *request, const struct stored_benchmarks *all,
                        struct roofs *roofs)
{
    const struct ceiling_wish wish = { request_text(request, "ratio"),
                                       request_text(request, "operations") };
    const struct roof_filter filter = request_roof_filter(request);
    struct stored_benchmarks wished = { .items = calloc(all->count + 1, sizeof(*all->items)) };

    if (!wished.items)
        return -ENOMEM;
    for (size_t i = 0; i < all->count; i++) {
        if (is_wished(&wish, &all->items[i].sample))
            wished.items[wished.count++] = all->items[i];
    }
    int result = stored_benchmarks_roofs(&wished, &filter, roofs);
    for (size_t i = 0; wish.operations && i < roofs->count; i++)
        roofs->items[i].compute.usual = roofs->items[i].compute.highest;
    free(wished.items);
    return result;
}

static int try_machine(struct request *request, const struct stored_machine *machine,
                       struct placing *placing)
{
    const struct served_trace *served = request->dashboard->trace;
    const struct prv_trace *trace = served->is_loaded ? served->trace : NULL;
    struct counter_request declared = served->options.declared;
    int type = choice_index(request_text(request, "type"), data_type_names);
    struct roofs roofs = { 0 };
    int result = wished_roofs(request, &machine->benchmarks, &roofs);

    if (type >= 0)
        declared.data_types = 1U << type;
    if (request_text(request, "isa"))
        declared.isas = 0;
    const struct roof *roof = prv_roof_for(trace, &roofs, &declared, 0);
    if (roof && (type < 0 || (int)roof->type == type)) {
        free(placing->machine);
        placing->machine = strdup(machine->name);
        placing->roof = *roof;
        placing->suits_trace = !trace || prv_roof_suits(trace, roof, &declared);
        result = placing->machine ? 0 : -ENOMEM;
    }
    roofs_free(&roofs);
    return result;
}

/* Without a machine's name, the first that has a roof, as in carm paraver. Returns 0 or -ENOMEM;
 * either way the caller frees the machine. */
static int place(struct request *request, struct placing *placing)
{
    struct catalog *catalog = &request->dashboard->catalog;
    const struct served_trace *served = request->dashboard->trace;
    const char *name = request_text(request, "machine");
    int result = 0;

    pthread_mutex_lock(&catalog->lock);
    catalog_refresh(catalog);
    for (size_t i = 0; result == 0 && i < catalog->machine_count; i++) {
        const struct stored_machine *machine = catalog->machines[i];

        if (name ? strcmp(machine->name, name) == 0
                 : !placing->machine || strcmp(machine->name, placing->machine) < 0)
            result = try_machine(request, machine, placing);
    }
    pthread_mutex_unlock(&catalog->lock);
    if (placing->machine) {
        placing->roofline =
            prv_roofline_of(&placing->roof, request_number(request, "normalize") == 1);
        placing->export.roofline = &placing->roofline;
    }
    if (served->is_loaded) {
        placing->export.trace = served->trace;
        placing->export.window = served->window;
    }
    return result;
}

/* After a failed load, an export would pass for the whole trace, or ignore the window. */
static const char *obstacle_to(const struct served_trace *served, const struct placing *placing,
                               enum prv_export export)
{
    if (served->has_failed)
        return "the trace or its window could not be read whole; mend it and start carm gui again";
    return prv_export_obstacle(&placing->export, export);
}

json_object *api_trace_roof(struct request *request)
{
    const struct served_trace *served = request->dashboard->trace;
    struct placing placing = { 0 };

    if (!served)
        return refuse_without_trace(request);
    bool is_loaded = served->is_loaded;
    json_object *answer = place(request, &placing) ? NULL : json_object_new_object();
    if (placing.machine) {
        json_object *roof = json_put(answer, "roof", json_object_new_object());

        json_put_text(roof, "machine", placing.machine);
        json_put_text(roof, "isa", isa_names[placing.roof.isa]);
        json_put_text(roof, "type", data_type_names[placing.roof.type]);
        json_put_count(roof, "threads", placing.roof.threads);
        json_put_flag(roof, "suits_trace", placing.suits_trace);
    }
    json_object *exports = json_put(answer, "exports", json_object_new_array());
    for (enum prv_export which = 0; is_loaded && which < PRV_EXPORT_COUNT; which++) {
        json_object *item = json_put(exports, NULL, json_object_new_object());
        const char *obstacle = obstacle_to(served, &placing, which);

        json_put_text(item, "name", prv_export_names[which]);
        if (obstacle)
            json_put_text(item, "obstacle", obstacle);
    }
    free(placing.machine);
    return answer;
}

static json_object *write_export(struct request *request, struct placing *placing,
                                 enum prv_export which)
{
    struct served_trace *served = request->dashboard->trace;
    const char *obstacle = obstacle_to(served, placing, which);
    struct prv_exported exported = { 0 };
    struct prv_messages messages = { 0 };

    if (obstacle)
        return request_fail(request, HTTP_CONFLICT, "cannot export %s: %s", prv_export_names[which],
                            obstacle);
    placing->export.only_painted = request_number(request, "semantic") == 1;
    placing->export.protocol = stdout;
    pthread_mutex_lock(&served->export_locks[which]);
    int result = prv_export_write(&placing->export, which, &exported, &messages);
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
    json_object *answer = refuse_without_trace(request);
    const char *name = request_text(request, "name") ?: "";
    int which = choice_index(name, prv_export_names);
    struct placing placing = { 0 };

    if (request->status != HTTP_OK)
        return answer;
    if (which < 0)
        return request_fail(request, HTTP_BAD_REQUEST,
                            "'%s' is no export; /api/v1/paraver/roof lists them", name);
    if (place(request, &placing) == 0)
        answer = write_export(request, &placing, (enum prv_export)which);
    free(placing.machine);
    return answer;
}
