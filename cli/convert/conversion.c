#include "cli/convert/conversion.h"

#include <unistd.h>

#include "common/base/array.h"
#include "common/base/text.h"
#include "common/console/log.h"
#include "common/files/folder.h"

static void file_free(struct converted_file *file)
{
    if (file->stream)
        fclose(file->stream);
    json_object_put(file->first_source);
    json_object_put(file->rows_by_second);
    free(file->text);
    free(file->path);
    free(file);
}

struct converted_file *conversion_file(struct conversion *conversion, char *path)
{
    for (size_t i = 0; path && i < conversion->count; i++) {
        if (strcmp(conversion->files[i]->path, path) == 0) {
            free(path);
            return conversion->files[i];
        }
    }
    struct converted_file *file = path ? calloc(1, sizeof(*file)) : NULL;
    if (!file) {
        free(path);
        return NULL;
    }
    file->path = path;
    file->stream = open_memstream(&file->text, &file->size);
    if (file->stream && ARRAY_APPEND(conversion->files, conversion->count, file) == 0)
        return file;
    file_free(file);
    return NULL;
}

static int fill(FILE *stream, const void *context)
{
    const struct converted_file *file = context;

    return fwrite(file->text, 1, file->size, stream) == file->size ? 0 : -errno;
}

static int check_one(const struct conversion *conversion, struct converted_file *file, char *path)
{
    if (fflush(file->stream) != 0 || ferror(file->stream))
        return -ENOMEM;
    if (conversion->overwrite || access(path, F_OK) != 0)
        return 0;
    log_error("%s exists, so nothing was written", path);
    log_hint("choose another --output-dir, or give --overwrite to replace all that it holds");
    return -EEXIST;
}

static int write_in_new_folder(const struct converted_file *file, char *path)
{
    char *slash = strrchr(path, '/');

    *slash = '\0';
    int result = results_make_folder(path);
    *slash = '/';
    if (result)
        return result;
    return results_write_file(path, fill, file);
}

static int write_one(const struct conversion *conversion, struct converted_file *file, char *path)
{
    int result = conversion->dry_run ? 0 : write_in_new_folder(file, path);

    if (result) {
        log_error("cannot write %s: %s; choose another --output-dir", path, strerror(-result));
        return result;
    }
    char *shown = text_for_terminal(path);
    printf("%s %zu %s to %s\n", conversion->dry_run ? "Would write" : "Wrote", file->entries,
           file->entries == 1 ? "entry" : "entries", shown ?: "");
    free(shown);
    return 0;
}

static int for_each_file(struct conversion *conversion, const char *root,
                         int (*act)(const struct conversion *, struct converted_file *, char *))
{
    int result = 0;

    for (size_t i = 0; result == 0 && i < conversion->count; i++) {
        char *path = text_format("%s/%s", root, conversion->files[i]->path);

        if (conversion->files[i]->entries)
            result = path ? act(conversion, conversion->files[i], path) : -ENOMEM;
        free(path);
    }
    return result;
}

int conversion_write(struct conversion *conversion, const char *root)
{
    int result = for_each_file(conversion, root, check_one);

    if (result)
        return result;
    return for_each_file(conversion, root, write_one);
}

void conversion_clear(struct conversion *conversion)
{
    while (conversion->count)
        file_free(conversion->files[--conversion->count]);
    free(conversion->files);
    conversion->files = NULL;
}
