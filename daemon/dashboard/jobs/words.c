#include "daemon/dashboard/jobs/words.h"

#include <stdio.h>

#include "common/base/array.h"

#define BLANKS " \t\r\n"
#define PLAIN "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+=/.,:@%"

int words_add(struct words *words, const char *word)
{
    char *copy = word ? strdup(word) : NULL;

    if ((copy || !word) && ARRAY_APPEND(words->items, words->count, copy) == 0)
        return 0;
    free(copy);
    return -ENOMEM;
}

/* Returns what follows the word, or NULL if it is not finished. */
static const char *read_word(const char *text, char *word)
{
    char quote = 0;

    for (; *text && (quote || !strchr(BLANKS, *text)); text++) {
        if (*text == quote) {
            quote = 0;
        } else if (!quote && (*text == '\'' || *text == '"')) {
            quote = *text;
        } else if (*text == '\\' && (!quote || (quote == '"' && strchr("\"\\$`\n", text[1])))) {
            if (!*++text)
                return NULL;
            if (*text != '\n')
                *word++ = *text;
        } else {
            *word++ = *text;
        }
    }
    *word = '\0';
    return quote ? NULL : text;
}

int words_split(struct words *words, const char *text)
{
    char *word = malloc(strlen(text) + 1);
    int result = word ? 0 : -ENOMEM;

    while (result == 0 && *(text += strspn(text, BLANKS))) {
        if (text[0] == '\\' && text[1] == '\n') {
            text += 2;
            continue;
        }
        text = read_word(text, word);
        result = text ? words_add(words, word) : -EINVAL;
    }
    free(word);
    return result;
}

char *words_quote(const struct words *words)
{
    char *line = NULL;
    size_t size;
    FILE *stream = open_memstream(&line, &size);

    if (!stream)
        return NULL;
    for (size_t i = 0; i < words->count && words->items[i]; i++) {
        const char *word = words->items[i];
        const char *quote = *word && !word[strspn(word, PLAIN)] ? "" : "'";

        fprintf(stream, "%s%s", i ? " " : "", quote);
        for (; *word; word++)
            fprintf(stream, *word == '\'' ? "'\\'%c" : "%c", *word);
        fputs(quote, stream);
    }
    fclose(stream);
    return line;
}

void words_free(struct words *words)
{
    for (size_t i = 0; i < words->count; i++)
        free(words->items[i]);
    free(words->items);
    *words = (struct words){ 0 };
}
