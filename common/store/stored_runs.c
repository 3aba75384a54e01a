#include "common/store/stored_runs.h"

#include <search.h>

#include "common/base/array.h"
#include "common/base/digest.h"
#include "common/base/text.h"
#include "common/files/jsonl.h"

static const char *text_or_empty(json_object *object, const char *key)
{
    return json_get_text(object, key) ?: "";
}

bool stored_run_identify(json_object *record, char id[RUN_ID_SIZE])
{
    json_object *metadata = json_object_object_get(record, "metadata");
    const char *given = text_or_empty(metadata, "run_id");
    const char *key[] = { text_or_empty(metadata, "name"), text_or_empty(metadata, "date"),
                          text_or_empty(record, "aggregation"), text_or_empty(metadata, "command"),
                          NULL };

    /* The id becomes part of a path. */
    if (strlen(given) == RUN_ID_SIZE - 1 && !given[strspn(given, "0123456789abcdef")])
        text_copy(id, RUN_ID_SIZE, given);
    else
        digest_texts(key, id, RUN_ID_SIZE);
    return strtod(text_or_empty(record, "format_version"), NULL) >= 2 &&
           json_object_is_type(metadata, json_type_object) &&
           json_object_is_type(json_object_object_get(record, "points"), json_type_array) &&
           (*key[0] || *key[1] || *key[2]);
}

static void free_run(void *item)
{
    struct stored_run *run = item;

    free(run->name);
    free(run->date);
    free(run->command);
    free(run->aggregation);
    free(run->method);
    free(run->backend);
    json_object_put(run->warnings);
    marks_free(&run->recorded);
    for (size_t mode = 0; mode < AGGREGATION_COUNT; mode++)
        marks_free(&run->by_mode[mode]);
    free(run);
}

/* json-c's reference counts are not atomic, so an answer never shares an object. */
static json_object *copy_texts(json_object *list)
{
    json_object *copy = json_get_length(list) ? json_object_new_array() : NULL;

    for (size_t i = 0; i < json_get_length(list); i++)
        json_put_text(copy, NULL, json_object_get_string(json_object_array_get_idx(list, i)) ?: "");
    return copy;
}

static int read_run(json_object *record, struct stored_run *run)
{
    json_object *metadata = json_object_object_get(record, "metadata");
    json_object *complete = json_object_object_get(metadata, "complete");

    if (!stored_run_identify(record, run->id))
        return -EINVAL;
    run->name = strdup(text_or_empty(metadata, "name"));
    run->date = strdup(text_or_empty(metadata, "date"));
    run->command = strdup(text_or_empty(metadata, "command"));
    run->method = strdup(text_or_empty(metadata, "method"));
    run->backend = strdup(json_get_text(metadata, "backend") ?: text_or_empty(metadata, "method"));
    run->threads = json_get_number(metadata, "total_threads");
    run->exit_status = json_object_get_int(json_object_object_get(metadata, "exit_status"));
    run->aggregation = strdup(text_or_empty(record, "aggregation"));
    run->warnings = copy_texts(json_object_object_get(metadata, "warnings"));
    run->is_incomplete = complete && !json_object_get_boolean(complete);
    if (!run->name || !run->date || !run->command || !run->method || !run->backend ||
        !run->aggregation)
        return -ENOMEM;
    return marks_from_record(record, &run->recorded);
}

/* A run starts with its id, so a bare id serves as a key. */
static int compare_ids(const void *left, const void *right)
{
    return strcmp(left, right);
}

int stored_runs_add(json_object *record, void *context)
{
    struct stored_runs *runs = context;
    struct stored_run *run = calloc(1, sizeof(*run)), **found = NULL;

    if (!run)
        return -ENOMEM;
    run->order = runs->count;
    int result =
        read_run(record, run) ?: array_make_room(&runs->items, runs->count, sizeof(void *));
    if (result == 0 && !(found = tsearch(run, &runs->index, compare_ids)))
        result = -ENOMEM;
    if (result == 0 && *found == run) {
        runs->items[runs->count++] = run;
        return 0;
    }
    if (result == 0) {
        struct stored_run earlier = **found;

        **found = *run;
        *run = earlier;
    }
    free_run(run);
    return result;
}

void stored_runs_clear(void *context)
{
    struct stored_runs *runs = context;

    tdestroy(runs->index, free_run);
    free(runs->items);
    *runs = (struct stored_runs){ 0 };
}

int stored_run_compare_newest_first(const struct stored_run *a, const struct stored_run *b)
{
    return strcmp(b->date, a->date) ?: COMPARE(b->order, a->order);
}

static int compare_newest_first(const void *left, const void *right)
{
    return stored_run_compare_newest_first(*(void *const *)left, *(void *const *)right);
}

void stored_runs_sort_newest_first(struct stored_runs *runs)
{
    if (runs->count)
        qsort(runs->items, runs->count, sizeof(void *), compare_newest_first);
}

struct stored_run *stored_runs_find(const struct stored_runs *runs, const char *id)
{
    struct stored_run **found = tfind(id, &runs->index, compare_ids);

    return found ? *found : NULL;
}

json_object *stored_run_to_json(const struct stored_run *run)
{
    json_object *object = json_object_new_object();

    json_put_text(object, "id", run->id);
    json_put_text(object, "name", run->name);
    json_put_text(object, "date", run->date);
    json_put_text(object, "command", run->command);
    json_put_text(object, "aggregation", run->aggregation);
    json_put_text(object, "method", run->method);
    json_put_flag(object, "incomplete", run->is_incomplete);
    json_put(object, "warnings", copy_texts(run->warnings));
    return object;
}
