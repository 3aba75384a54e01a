/* A list of warnings for the user. A zeroed one is empty. */
#pragma once

#include <stddef.h>

struct warnings {
    char **items; /* each names the cause and the remedy */
    size_t count;
};

/* Takes ownership of `text`, which may be NULL. Without memory the warning is left out. */
void warnings_add(struct warnings *warnings, char *text);
void warnings_free(struct warnings *warnings);
