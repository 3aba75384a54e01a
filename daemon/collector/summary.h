/* What carm profile prints of a run that has ended. */
#pragma once

#include "common/points/view.h"
#include "common/wire/message.h"

/* Gives the report its points, hot spots and findings, by the roofs in `machine_folder`, which may
 * be NULL. Takes over `recorded`, the view that the run's record holds. Whatever goes wrong becomes
 * a warning. */
void summary_fill(struct run_report *report, struct view *recorded, struct merged_rows *merged,
                  const char *app_name, const char *machine_folder);

/* Frees what summary_fill has given it. */
void summary_clear(struct run_report *report);
