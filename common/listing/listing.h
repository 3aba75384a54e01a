/* A function's source or instructions with their costs, for carm annotate, the dashboard and the
 * HTML report alike. It reads only the files that the run's debug information names. */
#pragma once

#include "common/analysis/analysis.h"
#include "common/listing/rows.h"
#include "common/store/stored_runs.h"

enum listing_text {
    LISTING_OF_SOURCE, /* or of the instructions, where no source can be read */
    LISTING_OF_INSTRUCTIONS,
    LISTING_WITHOUT_TEXT /* the numbers of the lines and their times, from the run alone */
};

/* What all listings of a run are made from. */
struct listed_run {
    const struct stored_run *stored;
    const struct run *rows;
    const struct analysis *loops; /* of its view by loop */
};

struct listing {
    const struct point *function;
    uint64_t samples;
    char *hint;                 /* how to get the lines or counts that it lacks; or NULL */
    struct listing_part *parts; /* the source with most time first, and any instructions last */
    size_t part_count;
};

/* The time of a point that includes its callees goes to the lines that call them. The listing
 * borrows from the run and the point. Returns 0 or -ENOMEM; either way the caller clears it. */
int listing_make(const struct listed_run *run, const struct point *function, enum listing_text text,
                 struct listing *listing);

void listing_clear(struct listing *listing);

static inline bool listing_part_has_text(const struct listing_part *part)
{
    return part->row_count > 0 && part->rows->text;
}

bool listing_has_text(const struct listing *listing);

/* A sentence on what is wrong with the part's file; NULL if nothing is. The caller frees it. */
char *listing_part_warning(const struct listing_part *part);

/* Those of a loop's findings that are worth their room in a listing. */
void listing_advise(const struct listed_run *run, const struct point *loop, struct advice *advice);
