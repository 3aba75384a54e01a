#include "cli/bench/progress/progress.h"

#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "common/files/json.h"

enum { BAR_CELLS = 30 };

static struct {
    bool writes_events, draws_bar, bar_is_shown;
    size_t completed, total;
    const char *stage;
    char caption[48], error[1024];
} progress;

static json_object *new_event(const char *name)
{
    json_object *event = json_object_new_object();

    json_put_text(event, "event", name);
    return event;
}

static void send_event(json_object *event)
{
    const char *line = json_as_line(event);

    if (progress.writes_events && line)
        fprintf(stderr, "CARM_PROGRESS %s\n", line);
    json_object_put(event);
}

static void draw_bar(void)
{
    char line[128], cells[BAR_CELLS + 1] = "";
    struct winsize window = { 0 };

    if (!progress.draws_bar || !progress.total)
        return;
    memset(cells, '-', BAR_CELLS);
    memset(cells, '#', BAR_CELLS * progress.completed / progress.total);
    snprintf(line, sizeof(line), "[%s] %zu/%zu  %s", cells, progress.completed, progress.total,
             progress.caption);
    /* A line that wraps could not be redrawn. */
    ioctl(STDERR_FILENO, TIOCGWINSZ, &window);
    fprintf(stderr, "\r%.*s\033[K", window.ws_col ? window.ws_col - 1 : (int)sizeof(line), line);
    progress.bar_is_shown = true;
}

void progress_begin(enum progress_format format, enum log_level verbosity)
{
    progress.writes_events = format == PROGRESS_JSONL;
    progress.draws_bar = format == PROGRESS_RICH && isatty(STDERR_FILENO) &&
                         verbosity >= LOG_RESULTS && verbosity < LOG_DEBUGGING &&
                         strcmp(getenv("TERM") ?: "", "dumb") != 0;
}

void progress_hide(void)
{
    if (progress.bar_is_shown)
        fputs("\r\033[K", stderr);
    progress.bar_is_shown = false;
}

void progress_stage(const char *stage)
{
    json_object *event = new_event("stage");

    progress_hide();
    progress.stage = stage;
    json_put_text(event, "stage", stage);
    send_event(event);
}

static void show_count(void)
{
    json_object *event = new_event("measurement");

    json_put_count(event, "completed", progress.completed);
    json_put_count(event, "total", progress.total);
    send_event(event);
    draw_bar();
}

void progress_count(size_t total)
{
    progress.total = total;
    show_count();
}

void progress_step(void)
{
    progress.completed++;
    show_count();
}

void progress_describe(const char *isa, uint32_t threads)
{
    snprintf(progress.caption, sizeof(progress.caption), "%s, %u thread%s", isa, threads,
             threads > 1 ? "s" : "");
    draw_bar();
}

void progress_end(bool succeeded)
{
    json_object *event = new_event(succeeded ? "complete" : "error");

    progress_hide();
    if (!*progress.error)
        snprintf(progress.error, sizeof(progress.error), "failed while %s", progress.stage);
    if (!succeeded)
        json_put_text(event, "message", progress.error);
    send_event(event);
}

void report_error(const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    vsnprintf(progress.error, sizeof(progress.error), format, arguments);
    va_end(arguments);
    progress_hide();
    log_error("%s", progress.error);
}
