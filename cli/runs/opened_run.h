/* A stored run with its raw rows, if it has them, so that it gives the points of any aggregation.
 */
#pragma once

#include "cli/runs/shelf.h"

/* The --aggregation row of a command whose `type` has an `enum aggregation aggregation`, which
 * starts as AGGREGATION_NOT_GIVEN. */
#define AGGREGATION_OPTION(type)                                                                   \
    {                                                                                              \
        .name = "aggregation", .arg = "MODE",                                                      \
        .help = "what a point stands for: global, rank, thread,\nregion_merged, "                  \
                "region_per_thread, function or loop\n(default: as profiled, but regions or "      \
                "functions for global)",                                                           \
        .parse = cli_parse_choice, .choices = aggregation_names,                                   \
        .offset = offsetof(type, aggregation)                                                      \
    }

#define AGGREGATION_NOT_GIVEN AGGREGATION_COUNT

/* It must stay where it is, since its samples point into it. */
struct opened_run {
    const struct shelf_machine *machine;
    const struct stored_run *stored;
    bool has_rows;
    struct run rows;
    struct samples samples;
    struct marks by_mode[AGGREGATION_COUNT];
};

/* Damaged raw rows get a warning, and leave the points of the record. */
void opened_run_open(struct opened_run *run, const struct shelf_entry *entry);

void opened_run_close(struct opened_run *run);

/* The mode that says most about the run; AGGREGATION_NOT_GIVEN for a record's unknown one. */
enum aggregation opened_run_usual_mode(const struct opened_run *run);

const char *opened_run_mode_name(const struct opened_run *run, enum aggregation mode);

bool opened_run_gives(const struct opened_run *run, enum aggregation mode);

/* Borrowed. NULL after logging why the run cannot give them. */
const struct marks *opened_run_marks(struct opened_run *run, enum aggregation mode);

/* What one point of the mode is, as a column's title. */
const char *point_title(enum aggregation mode);
