#include "common/store/stored_runs.h"

#include <inttypes.h>
#include <search.h>

#include "common/base/array.h"
#include "common/base/date.h"
#include "common/base/digest.h"
#include "common/base/text.h"
#include "common/store/legacy_names.h"

static const char *text_or_empty(json_object *object, const char *key)
{
    return json_get_text(object, key) ?: "";
}

/* The id becomes part of a path. */
static bool is_id(const char *text)
{
    return strlen(text) == RUN_ID_SIZE - 1 && !text[strspn(text, "0123456789abcdef")];
}

static bool has_only_objects(json_object *list)
{
    for (size_t i = 0; i < json_get_length(list); i++) {
        if (!json_object_is_type(json_object_array_get_idx(list, i), json_type_object))
            return false;
    }
    return json_object_is_type(list, json_type_array);
}

bool stored_run_identify(json_object *record, char id[RUN_ID_SIZE])
{
    json_object *metadata = json_object_object_get(record, "metadata");
    const char *given = text_or_empty(metadata, "run_id");
    const char *key[] = { text_or_empty(metadata, "name"), text_or_empty(metadata, "date"),
                          text_or_empty(record, "aggregation"), text_or_empty(metadata, "command"),
                          NULL };

    if (is_id(given))
        text_copy(id, RUN_ID_SIZE, given);
    else
        digest_texts(key, id, RUN_ID_SIZE);
    return json_get_number(record, "format_version") >= 2 &&
           json_object_is_type(metadata, json_type_object) &&
           has_only_objects(json_object_object_get(record, "points")) &&
           (*key[0] || *key[1] || *key[2]);
}

/* Folds the bytes into the checksum, which serves as the key. */
static void add_to_checksum(uint64_t checksum[2], const void *bytes, size_t size)
{
    unsigned char hash[crypto_shorthash_BYTES];

    crypto_shorthash(hash, bytes, size, (const unsigned char *)checksum);
    memcpy(checksum, hash, sizeof(hash));
}

uint64_t stored_run_checksum(json_object *record)
{
    static const char *const keys[] = { "total_flops", "total_bytes", "runtime_s",
                                        "flops_per_second", "arithmetic_intensity" };
    json_object *points = json_object_object_get(record, "points");
    uint64_t checksum[2] = { 0, json_is_false(json_object_object_get(record, "metadata"),
                                              "complete") };
    char id[RUN_ID_SIZE];

    stored_run_identify(record, id);
    add_to_checksum(checksum, id, strlen(id));
    for (size_t i = 0; i < json_get_length(points); i++) {
        json_object *point = json_object_array_get_idx(points, i);
        const char *label = text_or_empty(point, "label");
        double numbers[ARRAY_LENGTH(keys)];

        for (size_t k = 0; k < ARRAY_LENGTH(keys); k++)
            numbers[k] = json_get_number(point, keys[k]);
        add_to_checksum(checksum, label, strlen(label));
        add_to_checksum(checksum, numbers, sizeof(numbers));
    }
    return checksum[0];
}

int stored_run_copy(const struct stored_run *run, struct stored_run *copy)
{
    *copy = *run;
    char **texts[] = { &copy->folder,      &copy->name,   &copy->date,    &copy->command,
                       &copy->aggregation, &copy->method, &copy->backend, &copy->flaw };
    int result = 0;

    for (size_t i = 0; i < ARRAY_LENGTH(texts); i++) {
        *texts[i] = strdup(*texts[i]);
        if (!*texts[i])
            result = -ENOMEM;
    }
    copy->machine = text_base_name(copy->folder ?: "");
    copy->warnings = (struct warnings){ 0 };
    for (size_t i = 0; i < run->warnings.count; i++)
        warnings_add(&copy->warnings, strdup(run->warnings.items[i]));
    return result;
}

void stored_run_clear(struct stored_run *run)
{
    free(run->folder);
    free(run->name);
    free(run->date);
    free(run->command);
    free(run->aggregation);
    free(run->method);
    free(run->backend);
    free(run->flaw);
    warnings_free(&run->warnings);
    *run = (struct stored_run){ 0 };
}

int stored_run_read(json_object *record, const char *folder, struct stored_run *run)
{
    json_object *metadata = json_object_object_get(record, "metadata");
    json_object *warnings = json_object_object_get(metadata, "warnings");
    const char *method = text_or_empty(metadata, "method");
    char flaw[FLAW_TEXT_SIZE] = "";
    struct stored_run borrowed = {
        .has_own_id = is_id(text_or_empty(metadata, "run_id")),
        .folder = (char *)folder,
        .name = (char *)text_or_empty(metadata, "name"),
        .date = (char *)text_or_empty(metadata, "date"),
        .command = (char *)text_or_empty(metadata, "command"),
        .aggregation = (char *)text_or_empty(record, "aggregation"),
        .method = (char *)method,
        .backend = (char *)(json_get_text(metadata, "backend") ?: method),
        .flaw = flaw,
        .isa = isa_named(json_get_text(metadata, "isa")),
        .threads = json_get_number(metadata, "total_threads"),
        .exit_status = json_object_get_int(json_object_object_get(metadata, "exit_status")),
        .is_incomplete = json_is_false(metadata, "complete"),
        .point_count = json_get_length(json_object_object_get(record, "points")),
    };

    *run = (struct stored_run){ 0 };
    if (!stored_run_identify(record, borrowed.id))
        return -EINVAL;
    borrowed.checksum = stored_run_checksum(record);
    record_has_flaw(record, flaw);
    int result = stored_run_copy(&borrowed, run);
    for (size_t i = 0; i < json_get_length(warnings); i++) {
        const char *text = json_object_get_string(json_object_array_get_idx(warnings, i));

        warnings_add(&run->warnings, strdup(text ?: ""));
    }
    return result;
}

int stored_run_compare_newest_first(const struct stored_run *a, const struct stored_run *b)
{
    int order = strncmp(b->date, a->date, DATE_SECONDS_LENGTH);

    return order ? order : COMPARE(b->line, a->line);
}

json_object *stored_run_to_json(const struct stored_run *run)
{
    json_object *object = json_object_new_object();

    json_put_text(object, "id", run->id);
    json_put_text(object, "machine", run->machine);
    json_put_text(object, "name", run->name);
    json_put_text(object, "date", run->date);
    json_put_text(object, "command", run->command);
    json_put_text(object, "aggregation", run->aggregation);
    json_put_text(object, "method", run->method);
    json_put_text(object, "backend", run->backend);
    json_put_flag(object, "incomplete", run->is_incomplete);
    if (run->warnings.count)
        json_put(object, "warnings", warnings_to_json(&run->warnings));
    if (*run->flaw)
        json_put_text(object, "flaw", run->flaw);
    return object;
}

static void free_run(struct stored_run *run)
{
    stored_run_clear(run);
    free(run);
}

struct runs_reading {
    const struct jsonl_reader *reader;
    const char *folder;
    struct stored_runs *runs;
};

static int add_record(json_object *record, void *context)
{
    const struct runs_reading *reading = context;
    struct stored_runs *runs = reading->runs;
    struct stored_run *run = malloc(sizeof(*run));

    if (!run)
        return -ENOMEM;
    int result = stored_run_read(record, reading->folder, run);
    run->line = reading->reader->line;
    run->offset = reading->reader->offset;
    if (result == 0)
        result = ARRAY_APPEND(runs->items, runs->count, run);
    if (result)
        free_run(run);
    return result;
}

enum file_change stored_runs_read(struct followed_file *file, const char *folder,
                                  struct stored_runs *read)
{
    return followed_file_read(file, READ_APPENDED, add_record,
                              &(struct runs_reading){ &file->reader, folder, read });
}

/* A run starts with its id, so a bare id serves as a key. */
static int compare_ids(const void *left, const void *right)
{
    return strcmp(left, right);
}

static struct stored_run *find(const struct stored_runs *runs, const char *id)
{
    struct stored_run **found = tfind(id, &runs->index, compare_ids);

    return found ? *found : NULL;
}

/* Takes ownership of the run. */
static void merge_one(struct stored_runs *runs, struct stored_run *run)
{
    struct stored_run *earlier = find(runs, run->id);

    /* Two runs of another tool that began in the same second have one description. */
    if (earlier && !run->has_own_id && earlier->checksum != run->checksum) {
        snprintf(run->id, sizeof(run->id), "%016" PRIx64, run->checksum);
        earlier = find(runs, run->id);
    }
    if (earlier) {
        stored_run_clear(earlier);
        *earlier = *run;
        free(run);
    } else if (array_make_room(&runs->items, runs->count, sizeof(void *)) == 0 &&
               tsearch(run, &runs->index, compare_ids)) {
        runs->items[runs->count++] = run;
    } else {
        free_run(run);
    }
}

static int compare_newest_first(const void *left, const void *right)
{
    return stored_run_compare_newest_first(*(void *const *)left, *(void *const *)right);
}

void stored_runs_merge(struct stored_runs *runs, struct stored_runs *read)
{
    for (size_t i = 0; i < read->count; i++)
        merge_one(runs, read->items[i]);
    free(read->items);
    *read = (struct stored_runs){ 0 };
    if (runs->count)
        qsort(runs->items, runs->count, sizeof(void *), compare_newest_first);
}

static void keep_run(void *run)
{
    (void)run;
}

void stored_runs_clear(struct stored_runs *runs)
{
    tdestroy(runs->index, keep_run);
    for (size_t i = 0; i < runs->count; i++)
        free_run(runs->items[i]);
    free(runs->items);
    *runs = (struct stored_runs){ 0 };
}

const struct stored_run *stored_runs_find(const struct stored_runs *runs, const char *id)
{
    return find(runs, id);
}
