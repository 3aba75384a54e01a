/* The text of a window that Paraver saved as CSV. */
#pragma once

#include "common/paraver/window.h"

/* Its times are in the window's unit. */
struct prv_window_row {
    double start, duration, value;
    uint32_t ordinal; /* of its thread */
    uint32_t line;
};

struct prv_window_rows {
    bool has_header;
    struct prv_window_row *rows; /* by thread, then start; at least one */
    size_t row_count;
};

/* Also sets the window's format, mode and range, as far as the file gives them. Returns 0 or
 * -errno, with a message; either way the caller frees the rows. */
int prv_window_rows_read(const char *path, const struct prv_trace *trace,
                         struct prv_window_rows *file, struct prv_window *window,
                         struct prv_messages *messages);
