#include "daemon/user_files.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "common/base/text.h"
#include "common/results/folder.h"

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

json_object *user_file_read(enum user_folder folder, const char *name)
{
    char *parent = folder_path(folder);
    char *path = parent ? text_format("%s/%s", parent, name) : NULL;
    json_object *object = path ? json_object_from_file(path) : NULL;

    free(path);
    free(parent);
    if (json_object_is_type(object, json_type_object))
        return object;
    json_object_put(object);
    return json_object_new_object();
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
    result = result ?: results_write_file(path, write_object, object);
    free(path);
    free(parent);
    return result;
}
