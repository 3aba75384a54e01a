#include "common/store/import.h"

#include <search.h>

#include "common/base/array.h"
#include "common/base/digest.h"
#include "common/base/text.h"
#include "common/files/folder.h"
#include "common/store/catalog.h"

struct import {
    bool holds_runs;
    void *known; /* a tsearch tree of record ids */
    FILE *added; /* the new lines; NULL while the stored ones are read */
    size_t added_count, duplicates;
};

static int compare_texts(const void *left, const void *right)
{
    return strcmp(left, right);
}

static int identify(json_object *record, bool is_run, char id[RUN_ID_SIZE])
{
    struct roof_sample sample;
    struct marks marks = { 0 };

    if (is_run) {
        int result = stored_run_identify(record, id) ? marks_from_record(record, &marks) : -EINVAL;

        marks_free(&marks);
        return result;
    }
    if (benchmark_read(record, &sample) == BENCHMARK_INVALID)
        return -EINVAL;
    const char *line = json_as_line(record);
    digest_texts((const char *[]){ line, NULL }, id, RUN_ID_SIZE);
    return line ? 0 : -ENOMEM;
}

static int take_record(json_object *record, void *context)
{
    struct import *import = context;
    char id[RUN_ID_SIZE];
    int result = identify(record, import->holds_runs, id);

    if (result)
        return result;
    if (tfind(id, &import->known, compare_texts)) {
        import->duplicates += import->added != NULL;
        return 0;
    }
    char *key = strdup(id);
    if (!key || !tsearch(key, &import->known, compare_texts)) {
        free(key);
        return -ENOMEM;
    }
    if (!import->added)
        return 0;
    const char *line = json_object_to_json_string_ext(record, JSON_C_TO_STRING_NOSLASHESCAPE);
    char *valid = line ? text_as_utf8(line) : NULL;
    /* Bytes that are not UTF-8 would make carm-roofline drop the whole file. */
    result = !valid ? -ENOMEM : strcmp(valid, line) != 0 ? -EINVAL : 0;
    if (result == 0 && fprintf(import->added, "%s%s", import->added_count++ ? "\n" : "", line) < 0)
        result = -ENOMEM;
    free(valid);
    return result;
}

/* Sets `lines`, for the caller to free. */
static int gather_new_lines(struct import *import, struct jsonl_reader *reader, const char *text,
                            size_t size, char **lines)
{
    size_t length;
    FILE *upload = fmemopen((char *)text, size, "r");

    import->added = open_memstream(lines, &length);
    int result = upload && import->added ? jsonl_read_on(upload, reader) : -ENOMEM;
    if (import->added && fclose(import->added) != 0)
        result = -ENOMEM;
    if (upload)
        fclose(upload);
    return result;
}

int import_records(const char *results_dir, const char *machine, const char *file, const char *text,
                   size_t size, json_object *report)
{
    struct import import = { .holds_runs = strcmp(file, APPLICATIONS_FILE) == 0 };
    struct jsonl_reader reader = { .visit = take_record, .context = &import };
    size_t stored_bad_lines = 0;
    char *lines = NULL;

    if (!results_name_is_safe(machine) || !(import.holds_runs || !strcmp(file, BENCHMARKS_FILE)))
        return -EINVAL;
    char *folder = text_format("%s/%s", results_dir, machine);
    char *path = text_format("%s/%s/%s", results_dir, machine, file);
    int result =
        folder && path ? jsonl_read(path, take_record, &import, &stored_bad_lines) : -ENOMEM;
    if (result == 0 || result == -ENOENT)
        result = size ? gather_new_lines(&import, &reader, text, size, &lines) : 0;
    if (result == 0 && import.added_count)
        result = results_make_folder(folder) ?: results_append_line(path, lines);
    if (result == 0) {
        json_put_count(report, "added", import.added_count);
        json_put_count(report, "duplicates", import.duplicates);
        jsonl_put_problems(json_put(report, "problems", json_object_new_array()),
                           path + strlen(results_dir) + 1, &reader, 0);
    }
    tdestroy(import.known, free);
    free(lines);
    free(path);
    free(folder);
    return result;
}
