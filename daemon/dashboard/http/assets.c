#include "daemon/dashboard/http/assets.h"

#include <string.h>

/* For each file its path and its text, both terminated; then an empty path. */
extern const char web_assets[];

static const char *type_of(const char *path)
{
    const char *suffix = strrchr(path, '.');

    if (strcmp(suffix, ".js") == 0)
        return "text/javascript";
    if (strcmp(suffix, ".css") == 0)
        return "text/css";
    if (strcmp(suffix, ".svg") == 0)
        return "image/svg+xml";
    return "text/html";
}

const char *asset_find(const char *path, const char **type)
{
    const char *wanted = strcmp(path, "/") == 0 ? "/index.html" : path;

    for (const char *name = web_assets; *name;) {
        const char *text = name + strlen(name) + 1;

        if (strcmp(name, wanted) == 0) {
            *type = type_of(name);
            return text;
        }
        name = text + strlen(text) + 1;
    }
    return NULL;
}
