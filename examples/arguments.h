/* Argument parsing shared by the C examples. */
#ifndef EXAMPLES_ARGUMENTS_H
#define EXAMPLES_ARGUMENTS_H

#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>

enum { EXIT_USAGE = 2 };

/* Reads a whole number from 1 to max (below LONG_MAX) into *count. Otherwise returns false and
 * says what is wrong with the argument called name on errors, unless that is NULL. */
static inline bool parse_count(const char *name, const char *text, long max, long *count,
                               FILE *errors)
{
    char *end;
    long value = strtol(text, &end, 10);

    if (*end != '\0' || value < 1 || value > max) {
        if (errors)
            fprintf(errors, "%s must be a whole number from 1 to %ld, not '%s'\n", name, max, text);
        return false;
    }
    *count = value;
    return true;
}

#endif
