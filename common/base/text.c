#include "common/base/text.h"

#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

char *text_format(const char *format, ...)
{
    va_list arguments;
    char *text;

    va_start(arguments, format);
    int length = vasprintf(&text, format, arguments);
    va_end(arguments);
    return length < 0 ? NULL : text;
}

char *text_join(const char *const *words, const char *separator)
{
    size_t size = 1;

    for (size_t i = 0; words[i]; i++)
        size += strlen(words[i]) + strlen(separator);
    char *text = calloc(size, 1);
    char *end = text;
    for (size_t i = 0; text && words[i]; i++)
        end = stpcpy(stpcpy(end, i ? separator : ""), words[i]);
    return text;
}

/* The length of the well-formed character at `bytes`, or 0. */
static size_t decode_utf8(const unsigned char *bytes, uint32_t *character)
{
    static const uint32_t smallest_of_length[] = { 0, 0, 0x80, 0x800, 0x10000 };

    *character = bytes[0];
    if (bytes[0] < 0x80)
        return 1;
    if (bytes[0] < 0xc0 || bytes[0] > 0xf4)
        return 0;
    size_t length = 2;
    if (bytes[0] >= 0xf0)
        length = 4;
    else if (bytes[0] >= 0xe0)
        length = 3;
    *character &= 0x7fU >> length;
    for (size_t i = 1; i < length; i++) {
        if ((bytes[i] & 0xc0) != 0x80)
            return 0;
        *character = *character << 6 | (bytes[i] & 0x3f);
    }
    bool surrogate = *character >= 0xd800 && *character <= 0xdfff;
    if (*character < smallest_of_length[length] || *character > 0x10ffff || surrogate)
        return 0;
    return length;
}

static bool acts_on_terminal(uint32_t character)
{
    bool control = character < 0x20 || (character >= 0x7f && character <= 0x9f);
    bool reorders_text = (character >= 0x2028 && character <= 0x202e) ||
                         (character >= 0x2066 && character <= 0x2069);

    return control || reorders_text;
}

static char *escape(const char *text, bool for_terminal)
{
    const unsigned char *in = (const unsigned char *)text;
    char *escaped = malloc(4 * strlen(text) + 1);
    char *out = escaped;

    if (!escaped)
        return NULL;
    while (*in) {
        uint32_t character;
        size_t length = decode_utf8(in, &character);

        if (length == 0 || (for_terminal && acts_on_terminal(character))) {
            out += sprintf(out, "\\x%02x", *in++);
        } else {
            out = mempcpy(out, in, length);
            in += length;
        }
    }
    *out = '\0';
    char *fitted = realloc(escaped, (size_t)(out - escaped) + 1);
    return fitted ? fitted : escaped;
}

char *text_as_utf8(const char *text)
{
    return escape(text, false);
}

char *text_for_terminal(const char *text)
{
    return escape(text, true);
}

void text_copy(char *destination, size_t size, const char *source)
{
    size_t length = strnlen(source, size - 1);

    memcpy(destination, source, length);
    destination[length] = '\0';
}

void text_copy_whole_characters(char *destination, size_t size, const char *source)
{
    size_t length = strnlen(source, size - 1);

    /* Bytes of the form 10xxxxxx continue a character. */
    while (length > 0 && ((unsigned char)source[length] & 0xc0) == 0x80)
        length--;
    text_copy(destination, length + 1, source);
}

bool text_starts_with(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

const char *text_base_name(const char *path)
{
    const char *slash = strrchr(path, '/');

    return slash ? slash + 1 : path;
}
