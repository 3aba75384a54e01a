/* The ways to colour bursts, and their legends. Colours are 0xRRGGBB. */
#pragma once

#include "common/paraver/query/index.h"

enum prv_coloring {
    PRV_COLOR_PARAVER,
    PRV_COLOR_AGE,
    PRV_COLOR_THREAD,
    PRV_COLOR_LOAD_STORE,
    PRV_COLOR_ISA,
    PRV_COLORING_COUNT
};

/* For requests and for menus, in the order of the enum, NULL-terminated. */
extern const char *const prv_coloring_names[], *const prv_coloring_titles[];

enum { PRV_NO_DATA_COLOR = 0x999999 };

/* No filter changes a burst's colour. */
uint32_t prv_burst_color(const struct prv_index *index, enum prv_coloring coloring, uint32_t id);

enum { PRV_KEY_ENTRIES_MAX = 64 };

/* The legend of a colouring. */
struct prv_color_key {
    bool is_scale; /* the entries are evenly spaced stops of a gradient */
    struct {
        char label[256];
        uint32_t color;
    } entries[PRV_KEY_ENTRIES_MAX];
    size_t count;
    size_t left_out; /* threads or codes beyond the most entries */
};

void prv_color_key_make(const struct prv_index *index, enum prv_coloring coloring,
                        struct prv_color_key *key);
