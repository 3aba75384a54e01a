/* Messages for the user, on stderr. Each call writes one line, with control characters escaped, so
 * names from users can be passed as they are. errno is kept. */
#pragma once

enum log_level { LOG_QUIET, LOG_ERRORS, LOG_RESULTS, LOG_CONFIGURATION, LOG_DEBUGGING };

/* `program` starts the lines, and must outlive the process's use of the log. */
void log_set_program(const char *program);
void log_set_level(enum log_level level);

/* A NULL `tag` leaves out the program's name too. */
void log_line(enum log_level level, const char *tag, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

#define log_error(...) log_line(LOG_ERRORS, "error: ", __VA_ARGS__)
#define log_warning(...) log_line(LOG_ERRORS, "warning: ", __VA_ARGS__)
#define log_hint(...) log_line(LOG_ERRORS, "hint: ", __VA_ARGS__)
#define log_result(...) log_line(LOG_RESULTS, NULL, __VA_ARGS__)
#define log_info(...) log_line(LOG_CONFIGURATION, "", __VA_ARGS__)
#define log_debug(...) log_line(LOG_DEBUGGING, "debug: ", __VA_ARGS__)
