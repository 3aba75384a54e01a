#pragma once

#include "common/analysis/mark.h"

struct kept_view {
    struct marks marks;
    enum aggregation mode;
    uint64_t expiry_ns;
};

static inline void kept_view_clear(struct kept_view *view)
{
    marks_free(&view->marks);
}
