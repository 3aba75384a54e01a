/* Strings, and the escaping that keeps users' text from acting as anything but text.
 * Functions that return `char *` return a string for the caller to free, or NULL without memory. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

char *text_format(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* The NULL-terminated `words` with `separator` between them. */
char *text_join(const char *const *words, const char *separator);

/* Valid UTF-8: each byte that is not becomes the four characters \xNN. */
char *text_as_utf8(const char *text);

/* As text_as_utf8, and also escapes what a terminal would act on instead of showing. */
char *text_for_terminal(const char *text);

/* Copies as much as fits; the result is always terminated. */
void text_copy(char *destination, size_t size, const char *source);

/* The same for valid UTF-8, which stays valid. */
void text_copy_whole_characters(char *destination, size_t size, const char *source);

bool text_starts_with(const char *text, const char *prefix);

/* What follows the last slash. Borrowed from `path`. */
const char *text_base_name(const char *path);
