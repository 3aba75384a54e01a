#include "common/paraver/window.h"

#include <stdlib.h>

const struct prv_unit prv_units[] = {
    { "Nanoseconds", 0 }, { "Microseconds", 3 }, { "Milliseconds", 6 }, { "Seconds", 9 }, { 0 },
};

void prv_window_free(struct prv_window *window)
{
    if (!window)
        return;
    prv_legend_clear(&window->legend);
    free(window->format.trace_path);
    free(window->values);
    free(window);
}
