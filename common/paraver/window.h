/* A Paraver window, matched to the bursts of a trace. Once loaded it never changes. */
#pragma once

#include "common/paraver/legend.h"
#include "common/paraver/trace.h"

#define PRV_CODE_MODE "window_in_code_mode"
#define PRV_GRADIENT_MODE "window_in_null_gradient_mode"

struct prv_unit {
    const char *name; /* NULL ends the list */
    unsigned digits;  /* it lasts 10^digits ns */
};

/* Nanoseconds first. */
extern const struct prv_unit prv_units[];

enum { PRV_COLUMN_START, PRV_COLUMN_DURATION, PRV_COLUMN_VALUE, PRV_COLUMNS };
enum { PRV_DECIMALS_MAX = 15 };

/* What exports copy. */
struct prv_window_format {
    char *trace_path; /* as the header has it; NULL if it has none, or names another file */
    const struct prv_unit *unit;
    unsigned decimals[PRV_COLUMNS];
};

struct prv_window {
    struct prv_window_format format;
    bool has_codes;           /* else its values are on a colour scale */
    struct prv_legend legend; /* if has_codes */
    double minimum, maximum;  /* of that scale */
    uint64_t from_ns, to_ns;  /* what its rows span */
    double *values;           /* for each burst id; NaN where the window has none */
};

void prv_window_free(struct prv_window *window);

/* Whether Paraver paints the burst. Without a window, all count as painted. */
static inline bool prv_window_paints(const struct prv_window *window, uint32_t burst_id)
{
    return !window || window->values[burst_id] > 0;
}
