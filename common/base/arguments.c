#include "common/base/arguments.h"

#include <errno.h>
#include <limits.h>
#include <pwd.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define BLANKS " \t\r\n"
#define NAME_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_"
#define PLAIN NAME_CHARACTERS "-+=/.,:@%"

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

/* Prints the folder that a "~" or "~USER" at the start of `text` stands for, if a slash or one of
 * `ends` follows it. Returns the rest of the text. */
static const char *print_home(FILE *stream, const char *text, const char *ends)
{
    struct passwd entry, *found = NULL;
    char user[LOGIN_NAME_MAX], room[4096];

    if (*text != '~')
        return text;
    size_t length = strspn(text + 1, NAME_CHARACTERS "-.");
    const char *rest = text + 1 + length, *home = length ? NULL : getenv("HOME");
    if ((*rest != '/' && !strchr(ends, *rest)) || length >= sizeof(user))
        return text;
    snprintf(user, sizeof(user), "%.*s", (int)length, text + 1);
    if (length)
        getpwnam_r(user, &entry, room, sizeof(room), &found);
    else if (!home)
        getpwuid_r(getuid(), &entry, room, sizeof(room), &found);
    if (!home && !found)
        return text;
    fputs(home ?: found->pw_dir, stream);
    return rest;
}

/* Closes the stream of `text`, appends that and frees it. */
static int add_printed(struct arguments *arguments, FILE *stream, char **text)
{
    int result = fclose(stream) == 0 ? ARGUMENTS_ADD(arguments, *text) : -ENOMEM;

    free(*text);
    return result;
}

int arguments_add_typed(struct arguments *arguments, const char *text)
{
    char *argument = NULL;
    size_t size;
    FILE *stream = open_memstream(&argument, &size);

    if (!stream)
        return -ENOMEM;
    const char *rest = print_home(stream, text, "");
    fputs(rest, stream);
    return add_printed(arguments, stream, &argument);
}

/* Prints the first argument of `line`. Returns what follows it, or NULL if it is not finished. */
static const char *print_argument(FILE *stream, const char *line)
{
    size_t name_length = strspn(line, NAME_CHARACTERS);
    char quote = 0;

    /* As in bash, the value of NAME=VALUE may start with the home folder too. */
    if (name_length && line[name_length] == '=') {
        fwrite(line, 1, name_length + 1, stream);
        line += name_length + 1;
    }
    for (line = print_home(stream, line, BLANKS); *line && (quote || !strchr(BLANKS, *line));
         line++) {
        if (*line == quote) {
            quote = 0;
        } else if (!quote && (*line == '\'' || *line == '"')) {
            quote = *line;
        } else if (*line == '\\' && (!quote || (quote == '"' && strchr("\"\\$`\n", line[1])))) {
            line++;
            if (!*line)
                return NULL;
            if (*line != '\n')
                fputc(*line, stream);
        } else {
            fputc(*line, stream);
        }
    }
    return quote ? NULL : line;
}

/* Appends the first argument of `*line`, and moves past it. */
static int take_argument(struct arguments *arguments, const char **line)
{
    char *argument = NULL;
    size_t size;
    FILE *stream = open_memstream(&argument, &size);

    if (!stream)
        return -ENOMEM;
    *line = print_argument(stream, *line);
    int result = add_printed(arguments, stream, &argument);
    return *line ? result : -EINVAL;
}

int arguments_split(struct arguments *arguments, const char *line)
{
    int result = 0;

    while (result == 0 && *line) {
        if (strchr(BLANKS, *line))
            line++;
        else if (line[0] == '\\' && line[1] == '\n')
            line += 2;
        else
            result = take_argument(arguments, &line);
    }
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
