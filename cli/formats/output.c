#include "cli/formats/output.h"

#include <errno.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "common/console/log.h"
#include "common/files/folder.h"

const char *const listing_format_names[] = { "text", "json", "csv", NULL };

struct writing {
    output_writer *write;
    const void *context;
};

/* A stream remembers a failed write, so the writers need not check each one. */
static int write_checked(FILE *file, const void *context)
{
    const struct writing *writing = context;
    int result = writing->write(file, writing->context);

    if (result == 0 && (fflush(file) != 0 || ferror(file)))
        result = errno ? -errno : -EIO;
    return result;
}

/* A new file in the place of a link, a pipe or a device would destroy that. */
static int write_path(const char *path, const struct writing *writing)
{
    struct stat status;

    if (lstat(path, &status) != 0 || S_ISREG(status.st_mode))
        return results_write_file(path, write_checked, writing);
    FILE *file = fopen(path, "we");
    if (!file)
        return -errno;
    int result = write_checked(file, writing);
    return fclose(file) != 0 && result == 0 ? -errno : result;
}

int output_deliver(const char *path, output_writer *write, const void *context)
{
    const struct writing writing = { write, context };
    bool is_file = path && strcmp(path, "-") != 0;
    int result = is_file ? write_path(path, &writing) : write_checked(stdout, &writing);

    if (result)
        log_error("cannot write %s: %s; choose a writable place with free space",
                  is_file ? path : "the output", strerror(-result));
    return result;
}

int output_json(FILE *file, json_object *object)
{
    int flags = JSON_C_TO_STRING_PRETTY | JSON_C_TO_STRING_SPACED | JSON_C_TO_STRING_NOSLASHESCAPE;
    const char *text = object ? json_object_to_json_string_ext(object, flags) : NULL;

    if (text)
        fprintf(file, "%s\n", text);
    json_object_put(object);
    return text ? 0 : -ENOMEM;
}
