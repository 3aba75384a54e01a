/* The arguments of a command to run. Their text form has a shell's quotes, backslashes and ~, and
 * none of its other expansions, which is why wordexp cannot read it. */
#pragma once

#include <stddef.h>

/* A zeroed one is empty. */
struct arguments {
    char **items; /* followed by NULL, as exec needs; NULL while there are none */
    size_t count;
};

/* Appends copies of `texts`, which end in NULL. Returns 0 or -ENOMEM. */
int arguments_add(struct arguments *arguments, const char *const *texts);

#define ARGUMENTS_ADD(arguments, ...)                                                              \
    arguments_add(arguments, (const char *[]){ __VA_ARGS__, NULL })

/* Appends one argument as it was typed, in which only a ~ at the start is special. Returns 0 or
 * -ENOMEM. */
int arguments_add_typed(struct arguments *arguments, const char *text);

/* Appends what a shell would split `line` into. Returns 0, -EINVAL for an open quote or a last
 * backslash, or -ENOMEM. */
int arguments_split(struct arguments *arguments, const char *line);

/* A line that a shell reads as these arguments, for the caller to free. NULL when out of memory. */
char *arguments_quote(const struct arguments *arguments);

void arguments_clear(struct arguments *arguments);
