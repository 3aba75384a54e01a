#include "common/files/user_files.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "common/base/text.h"
#include "common/console/log.h"
#include "common/files/folder.h"
#include "common/files/jsonl.h"

static char *folder_path(enum user_folder folder)
{
    const char *chosen = getenv(folder == USER_CONFIG ? "XDG_CONFIG_HOME" : "XDG_STATE_HOME");
    const char *home = getenv("HOME");

    if (chosen && *chosen == '/')
        return text_format("%s/carm", chosen);
    if (!home || !*home)
        return NULL;
    return text_format("%s/%s/carm", home, folder == USER_CONFIG ? ".config" : ".local/state");
}

static json_object *read_object(FILE *file, const char *path)
{
    char *text = NULL;
    size_t capacity = 0;
    ssize_t size = getdelim(&text, &capacity, '\0', file);
    const char *start = size > 0 ? text : "{}";
    json_object *object = json_tokener_parse(
        start + (text_starts_with(start, BYTE_ORDER_MARK) ? strlen(BYTE_ORDER_MARK) : 0));

    free(text);
    if (json_object_is_type(object, json_type_object))
        return object;
    log_warning("%s is not used, as it holds no JSON object in UTF-8; repair or remove it", path);
    json_object_put(object);
    return NULL;
}

json_object *user_file_read(enum user_folder folder, const char *name)
{
    char *parent = folder_path(folder);
    char *path = parent ? text_format("%s/%s", parent, name) : NULL;
    FILE *file = path ? fopen(path, "re") : NULL;
    json_object *object = file ? read_object(file, path) : json_object_new_object();

    if (file)
        fclose(file);
    free(path);
    free(parent);
    return object;
}

static int write_object(FILE *file, const void *object)
{
    return json_write_line(file, json_object_get((json_object *)object));
}

int user_file_write(enum user_folder folder, const char *name, json_object *object)
{
    char *parent = folder_path(folder);
    char *path = parent ? text_format("%s/%s", parent, name) : NULL;
    int result = path ? results_make_folder(parent) : -ENOENT;

    if (result == 0 && folder == USER_STATE && chmod(parent, S_IRWXU) != 0)
        result = -errno;
    if (result == 0)
        result = results_write_file(path, write_object, object);
    free(path);
    free(parent);
    return result;
}
