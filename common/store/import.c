#include "common/store/import.h"

#include <inttypes.h>
#include <search.h>

#include "common/base/array.h"
#include "common/base/date.h"
#include "common/base/digest.h"
#include "common/base/text.h"
#include "common/files/folder.h"
#include "common/store/benchmarks.h"
#include "common/store/stored_runs.h"

/* A run, whose later records replace its earlier ones, or any other record. */
struct known_record {
    char key[RUN_ID_SIZE];
    bool is_stored, may_be_replaced;
    uint64_t stored_checksum;
    char *line; /* that is to be added, or NULL */
};

struct import {
    bool holds_runs;
    void *index;                   /* a tsearch tree of the entries */
    struct known_record **entries; /* in the order in which they were met */
    size_t count, offered;
    char newest_id[RUN_ID_SIZE], newest_date[DATE_SECONDS_LENGTH + 1]; /* of the offered runs */
};

/* An entry starts with its key, so a bare key finds it. */
static int compare_keys(const void *left, const void *right)
{
    return strcmp(left, right);
}

static int make_key(json_object *record, bool is_run, char key[RUN_ID_SIZE])
{
    const char *run_id = json_get_text(json_object_object_get(record, "metadata"), "run_id");
    struct measured_rate measured;

    if (is_run) {
        if (!stored_run_identify(record, key))
            return -EINVAL;
        if (!run_id || strcmp(run_id, key) != 0)
            snprintf(key, RUN_ID_SIZE, "%016" PRIx64, stored_run_checksum(record));
        return 0;
    }
    if (benchmark_read(record, &measured) == BENCHMARK_INVALID)
        return -EINVAL;
    const char *line = json_as_line(record);
    digest_texts((const char *[]){ line, NULL }, key, RUN_ID_SIZE);
    return line ? 0 : -ENOMEM;
}

static int find_or_add_entry(struct import *import, json_object *record,
                             struct known_record **entry)
{
    char key[RUN_ID_SIZE];
    int result = make_key(record, import->holds_runs, key);

    if (result)
        return result;
    struct known_record **found = tfind(key, &import->index, compare_keys);
    if (found) {
        *entry = *found;
        return 0;
    }
    *entry = calloc(1, sizeof(**entry));
    if (*entry && array_make_room(&import->entries, import->count, sizeof(void *)) == 0) {
        text_copy((*entry)->key, RUN_ID_SIZE, key);
        if (tsearch(*entry, &import->index, compare_keys)) {
            import->entries[import->count++] = *entry;
            return 0;
        }
    }
    free(*entry);
    return -ENOMEM;
}

static int note_stored(json_object *record, void *context)
{
    struct import *import = context;
    struct known_record *entry;
    int result = find_or_add_entry(import, record, &entry);

    if (result)
        return result;
    entry->is_stored = true;
    entry->stored_checksum = import->holds_runs ? stored_run_checksum(record) : 0;
    entry->may_be_replaced = json_is_false(json_object_object_get(record, "metadata"), "complete");
    return 0;
}

/* Bytes that are not UTF-8 would make carm-roofline drop the whole file. */
static int copy_if_utf8(json_object *record, char **copy)
{
    const char *line = json_as_line(record);

    *copy = line ? text_as_utf8(line) : NULL;
    if (!*copy)
        return -ENOMEM;
    return strcmp(*copy, line) == 0 ? 0 : -EINVAL;
}

static void note_if_newest(struct import *import, json_object *run)
{
    const char *date = json_get_text(json_object_object_get(run, "metadata"), "date") ?: "";

    if (strncmp(date, import->newest_date, DATE_SECONDS_LENGTH) < 0)
        return;
    text_copy(import->newest_date, sizeof(import->newest_date), date);
    stored_run_identify(run, import->newest_id);
}

static int take_offered(json_object *record, void *context)
{
    struct import *import = context;
    struct known_record *entry;
    char *line;
    int result = copy_if_utf8(record, &line);

    if (result == 0)
        result = find_or_add_entry(import, record, &entry);
    if (result) {
        free(line);
        return result;
    }
    import->offered++;
    if (import->holds_runs)
        note_if_newest(import, record);
    free(entry->line);
    entry->line = line;
    if (!entry->is_stored)
        return 0;
    bool is_the_stored_one =
        !import->holds_runs || stored_run_checksum(record) == entry->stored_checksum;
    entry->may_be_replaced |= is_the_stored_one;
    if (is_the_stored_one || !entry->may_be_replaced) {
        free(entry->line);
        entry->line = NULL;
    }
    return 0;
}

static int read_offered(const char *text, size_t size, struct jsonl_reader *reader)
{
    if (size == 0)
        return 0;
    FILE *file = fmemopen((char *)text, size, "r");
    if (!file)
        return -ENOMEM;
    int result = jsonl_read_on(file, reader);
    fclose(file);
    return result;
}

/* In one write, so that a failure adds none. */
static int append_new_lines(const struct import *import, const char *folder, const char *path,
                            size_t *added)
{
    const char **lines = calloc(import->count + 1, sizeof(*lines));
    size_t count = 0;

    if (!lines)
        return -ENOMEM;
    for (size_t i = 0; i < import->count; i++) {
        if (import->entries[i]->line)
            lines[count++] = import->entries[i]->line;
    }
    char *text = text_join(lines, "\n");
    int result = text ? 0 : -ENOMEM;
    if (result == 0 && count)
        result = results_make_folder(folder);
    if (result == 0 && count)
        result = results_append_line(path, text);
    *added = count;
    free(text);
    free(lines);
    return result;
}

static void free_entry(void *entry)
{
    free(((struct known_record *)entry)->line);
    free(entry);
}

int import_records(const char *results_dir, const char *machine, const char *file, const char *text,
                   size_t size, struct import_outcome *outcome)
{
    struct import import = { .holds_runs = strcmp(file, APPLICATIONS_FILE) == 0 };
    size_t stored_bad_lines = 0;

    *outcome = (struct import_outcome){ .reader = { .visit = take_offered, .context = &import } };
    if (!results_name_is_safe(machine) || !(import.holds_runs || !strcmp(file, BENCHMARKS_FILE)))
        return -EINVAL;
    char *folder = text_format("%s/%s", results_dir, machine);
    char *path = text_format("%s/%s/%s", results_dir, machine, file);
    int result =
        folder && path ? jsonl_read(path, note_stored, &import, &stored_bad_lines) : -ENOMEM;
    if (result == 0 || result == -ENOENT)
        result = read_offered(text, size, &outcome->reader);
    if (result == 0)
        result = append_new_lines(&import, folder, path, &outcome->added);
    outcome->duplicates = import.offered - outcome->added;
    text_copy(outcome->newest_run, RUN_ID_SIZE, import.newest_id);
    outcome->reader.context = NULL;
    tdestroy(import.index, free_entry);
    free(import.entries);
    free(path);
    free(folder);
    return result;
}
