#include "common/base/arguments.h"

#include <errno.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define BLANKS " \t\r\n"
#define PLAIN "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+=/.,:@%"

int arguments_add(struct arguments *arguments, const char *const *texts)
{
    for (; *texts; texts++) {
        char **items = reallocarray(arguments->items, arguments->count + 2, sizeof(*items));

        if (!items)
            return -ENOMEM;
        arguments->items = items;
        items[arguments->count] = strdup(*texts);
        if (!items[arguments->count])
            return -ENOMEM;
        items[++arguments->count] = NULL;
    }
    return 0;
}

/* Copies the first argument of `line` to `out`. Returns what follows it, or NULL if it is not
 * finished. */
static const char *read_argument(const char *line, char *out)
{
    char quote = 0;

    for (; *line && (quote || !strchr(BLANKS, *line)); line++) {
        if (*line == quote) {
            quote = 0;
        } else if (!quote && (*line == '\'' || *line == '"')) {
            quote = *line;
        } else if (*line == '\\' && (!quote || (quote == '"' && strchr("\"\\$`\n", line[1])))) {
            line++;
            if (!*line)
                return NULL;
            if (*line != '\n')
                *out++ = *line;
        } else {
            *out++ = *line;
        }
    }
    *out = '\0';
    return quote ? NULL : line;
}

int arguments_split(struct arguments *arguments, const char *line)
{
    char *argument = malloc(strlen(line) + 1);
    int result = 0;

    if (!argument)
        return -ENOMEM;
    while (result == 0 && *line) {
        if (strchr(BLANKS, *line)) {
            line++;
        } else if (line[0] == '\\' && line[1] == '\n') {
            line += 2;
        } else {
            line = read_argument(line, argument);
            result = line ? ARGUMENTS_ADD(arguments, argument) : -EINVAL;
        }
    }
    free(argument);
    return result;
}

static void print_quoted(FILE *stream, const char *argument)
{
    bool is_plain = *argument && !argument[strspn(argument, PLAIN)];

    if (is_plain) {
        fputs(argument, stream);
        return;
    }
    fputc('\'', stream);
    for (; *argument; argument++) {
        if (*argument == '\'')
            fputs("'\\''", stream);
        else
            fputc(*argument, stream);
    }
    fputc('\'', stream);
}

char *arguments_quote(const struct arguments *arguments)
{
    char *line = NULL;
    size_t size;
    FILE *stream = open_memstream(&line, &size);

    if (!stream)
        return NULL;
    for (size_t i = 0; i < arguments->count; i++) {
        if (i > 0)
            fputc(' ', stream);
        print_quoted(stream, arguments->items[i]);
    }
    fclose(stream);
    return line;
}

void arguments_clear(struct arguments *arguments)
{
    for (size_t i = 0; i < arguments->count; i++)
        free(arguments->items[i]);
    free(arguments->items);
    *arguments = (struct arguments){ 0 };
}
