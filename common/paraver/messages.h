/* What Paraver mode has to tell the user. Each text names a cause and a remedy, and may quote
 * users' files, so it needs escaping as any of their text does. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "common/base/text.h"
#include "common/base/warnings.h"

/* A zeroed one is empty. */
struct prv_messages {
    char *error; /* the first failure, or NULL */
    struct warnings warnings;
};

/* Notes a failure. Takes ownership of `text`, which may be NULL. */
void prv_note_error(struct prv_messages *messages, char *text);

void prv_messages_clear(struct prv_messages *messages);

/* Why a function failed with `result`. Borrowed; never NULL. */
const char *prv_error_text(const struct prv_messages *messages, int result);

/* Evaluates to `result`, a negative errno. */
#define PRV_FAIL(messages, result, ...)                                                            \
    (prv_note_error(messages, text_format(__VA_ARGS__)), (result))
#define PRV_WARN(messages, ...) warnings_add(&(messages)->warnings, text_format(__VA_ARGS__))
