#include "common/listing/point_code.h"

#include "common/analysis/callers.h"
#include "common/analysis/remainder.h"
#include "common/analysis/to_json.h"
#include "common/base/array.h"
#include "common/base/text.h"

int run_code_open(struct opened_run *run, const struct roofs *roofs, struct run_code *code)
{
    const struct view *loops;

    *code = (struct run_code){ .run = run };
    if (!opened_run_traits(run).has_calls)
        return -ENODATA;
    int result = opened_run_view(run, AGGREGATE_FUNCTION, &code->functions);
    if (result == 0)
        result = opened_run_view(run, AGGREGATE_LOOP, &loops);
    if (result == 0)
        result = opened_run_rows(run, &code->listed.rows);
    if (result)
        return result;
    code->loops = analysis_of(loops, roofs, 0);
    code->listed.stored = opened_run_stored(run);
    code->listed.loops = &code->loops;
    return call_tree_make(&code->listed.rows->call_graph, &code->functions->points, &code->calls);
}

void run_code_close(struct run_code *code)
{
    free(code->calls.nodes);
}

bool point_has_callers(const struct view *view, const struct point *point)
{
    return point->place.function || point_is_remainder(view, point);
}

bool point_has_listing(const struct view *view, const struct point *point)
{
    return point->place.function && *point->place.module && view->aggregation != AGGREGATE_LIBRARY;
}

static void put_links(json_object *parent, const char *key, const struct call_links *links,
                      double all_s)
{
    json_object *list = json_put(parent, key, json_object_new_array());

    for (const struct call_link *link = links->items; link < links->items + links->count; link++) {
        json_object *item = json_put(list, NULL, json_object_new_object());
        char *short_name = function_short_name(link->node->function, link->node->call_line);

        json_put_text(item, "function", link->node->function);
        json_put_text(item, "short_name", short_name ?: link->node->function);
        if (*link->node->path)
            json_put_text(item, "module", text_base_name(link->node->path));
        if (*link->line)
            json_put_text(item, "line", link->line);
        json_put_count(item, "forks", link->forks);
        json_put_real(item, "seconds", link->seconds);
        json_put_real(item, "share", link->seconds / all_s);
        free(short_name);
    }
}

static json_object *remainder_to_json(const struct run_code *code, const struct view *view)
{
    const struct view *libraries;

    if (opened_run_view(code->run, AGGREGATE_LIBRARY, &libraries))
        return NULL;
    const struct remainder remainder = remainder_by_library(&view->points, &libraries->points);
    json_object *object = json_object_new_object();
    json_object *list = json_put(object, "libraries", json_object_new_array());
    for (size_t i = 0; i < remainder.count; i++) {
        json_object *item = json_put(list, NULL, call_totals_to_json(&remainder.parts[i].totals));

        json_put_text(item, "name", remainder.parts[i].name);
    }
    return object;
}

json_object *point_callers_to_json(const struct run_code *code, const struct view *view,
                                   const struct point *point)
{
    json_object *object = NULL;
    struct callers callers;

    if (!point->place.function)
        return remainder_to_json(code, view);
    bool is_file = view->aggregation == AGGREGATE_LIBRARY && *point->place.module;
    if (callers_find(&code->calls, is_file ? NULL : point->place.function, point->place.module,
                     &callers) == 0)
        object = json_object_new_object();
    json_put(object, "inclusive", call_totals_to_json(&callers.inclusive));
    json_put_flag(object, "is_apportioned", callers.is_apportioned);
    put_links(object, "callers", &callers.above, callers.inclusive.seconds);
    put_links(object, "callees", &callers.below, callers.inclusive.seconds);
    callers_clear(&callers);
    return object;
}

static void put_loop(json_object *row, const struct run_code *code, const struct point *loop)
{
    json_object *object = json_put(row, "loop", json_object_new_object());
    struct advice advice;

    listing_advise(&code->listed, loop, &advice);
    json_put_text(object, "name", loop->name);
    json_put_real(object, "seconds", loop->runtime_s);
    json_put_real(object, "flops", loop->flops);
    json_put_real(object, "bytes", loop->bytes);
    json_put(object, "findings", findings_to_json(&advice));
}

static void put_row(json_object *list, const struct run_code *code, const struct listing_row *row,
                    double function_s)
{
    json_object *object = json_put(list, NULL, json_object_new_object());

    json_put_count(object, "number", row->number);
    if (row->text)
        json_put_text(object, "text", row->text);
    if (row->line)
        json_put_text(object, "line", row->line);
    if (row->follows_gap)
        json_put_flag(object, "follows_gap", true);
    if (row->share > 0) {
        json_put_real(object, "share", row->share);
        json_put_real(object, "seconds", row->share * function_s);
    }
    if (row->flops + row->bytes > 0) {
        json_put_real(object, "flops", row->flops);
        json_put_real(object, "bytes", row->bytes);
        json_put_flag(object, "is_apportioned", row->is_apportioned);
    }
    if (row->loop)
        put_loop(object, code, row->loop);
}

static void put_part(json_object *list, const struct run_code *code,
                     const struct listing_part *part, double function_s)
{
    json_object *object = json_put(list, NULL, json_object_new_object());
    char *warning = listing_part_warning(part);

    json_put_text(object, "path", part->path);
    json_put_flag(object, "has_instructions", part->has_instructions);
    if (warning)
        json_put_text(object, "warning", warning);
    free(warning);
    json_object *rows = json_put(object, "rows", json_object_new_array());
    for (size_t i = 0; i < part->row_count; i++)
        put_row(rows, code, &part->rows[i], function_s);
}

/* A loop is listed with all of its function. */
static const struct point *function_around(const struct run_code *code, const struct point *point)
{
    const struct points *functions = &code->functions->points;

    for (size_t i = 0; !point->includes_callees && i < functions->count; i++) {
        if (code_place_is_in(&functions->items[i].place, &point->place))
            return &functions->items[i];
    }
    return point;
}

json_object *point_listing_to_json(const struct run_code *code, const struct point *point,
                                   enum listing_text text)
{
    const struct point *function = function_around(code, point);
    json_object *object = NULL;
    struct listing listing;

    if (listing_make(&code->listed, function, text, &listing) == 0)
        object = json_object_new_object();
    json_put_real(object, "seconds", function->runtime_s);
    json_put_count(object, "samples", listing.samples);
    json_put_flag(object, "includes_callees", function->includes_callees);
    json_put_flag(object, "is_withheld", text == LISTING_WITHOUT_TEXT);
    if (listing.hint)
        json_put_text(object, "hint", listing.hint);
    json_object *parts = json_put(object, "parts", json_object_new_array());
    for (size_t i = 0; object && i < listing.part_count; i++)
        put_part(parts, code, &listing.parts[i], function->runtime_s);
    listing_clear(&listing);
    return object;
}
