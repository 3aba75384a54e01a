/* How far the benchmark has come, on stderr: a bar on a terminal, or CARM_PROGRESS lines. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "common/console/log.h"

enum progress_format { PROGRESS_RICH, PROGRESS_JSONL };

void progress_begin(enum progress_format format, enum log_level verbosity);
void progress_stage(const char *stage);

/* Sets how many measurements there are; progress_step finishes one. */
void progress_count(size_t total);
void progress_step(void);

/* Names what is being measured, beside the bar. */
void progress_describe(const char *isa, uint32_t threads);

/* Takes the bar away until the next step, to make room for a message. */
void progress_hide(void);

void progress_end(bool succeeded);

/* As log_error, and keeps the message for the `error` event of progress_end. */
void report_error(const char *format, ...) __attribute__((format(printf, 1, 2)));
