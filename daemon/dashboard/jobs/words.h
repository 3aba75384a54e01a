/* Command lines as a shell quotes them, with nothing expanded. */
#pragma once

#include <stddef.h>

/* A zeroed one is empty. */
struct words {
    char **items;
    size_t count;
};

/* Copies `word`; NULL ends the list for exec. Returns 0 or -ENOMEM. */
int words_add(struct words *words, const char *word);

/* Appends the words of `text`. Returns 0, -EINVAL for an open quote or a last backslash, or
 * -ENOMEM. */
int words_split(struct words *words, const char *text);

/* A line that a shell reads as these words, for the caller to free. NULL when out of memory. */
char *words_quote(const struct words *words);

void words_free(struct words *words);
