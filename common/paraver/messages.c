#include "common/paraver/messages.h"

#include <stdlib.h>
#include <string.h>

void prv_note_error(struct prv_messages *messages, char *text)
{
    if (messages->error)
        free(text);
    else
        messages->error = text;
}

void prv_messages_clear(struct prv_messages *messages)
{
    free(messages->error);
    messages->error = NULL;
    warnings_free(&messages->warnings);
}

const char *prv_error_text(const struct prv_messages *messages, int result)
{
    return messages->error ?: strerror(-result);
}
