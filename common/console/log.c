#include "common/console/log.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include "common/base/text.h"

static const char *program_name = "carm";
static enum log_level shown_level = LOG_CONFIGURATION;

void log_set_program(const char *program)
{
    program_name = program;
}

void log_set_level(enum log_level level)
{
    shown_level = level;
}

void log_line(enum log_level level, const char *tag, const char *format, ...)
{
    int saved_errno = errno;
    va_list arguments;
    char *message;

    if (level > shown_level)
        return;
    va_start(arguments, format);
    if (vasprintf(&message, format, arguments) < 0)
        message = NULL;
    va_end(arguments);

    char *escaped = message ? text_for_terminal(message) : NULL;
    const char *line = escaped ? escaped : "out of memory";
    if (tag)
        fprintf(stderr, "%s: %s%s\n", program_name, tag, line);
    else
        fprintf(stderr, "%s\n", line);
    free(escaped);
    free(message);
    errno = saved_errno;
}
