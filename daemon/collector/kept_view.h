/* What the dashboard last saw of a live run. It is kept so that making views cannot take most of
 * the collector's time, and so that there is something to show while the run is being stored. */
#pragma once

#include "common/points/view.h"

/* A zeroed one is empty. */
struct kept_view {
    struct run_traits traits;
    struct view view;
    bool has_view;
    uint64_t expiry_ns; /* monotonic */
};

static inline void kept_view_clear(struct kept_view *kept)
{
    view_clear(&kept->view);
    kept->has_view = false;
}
