/* What carm profile prints of a run that has ended. */
#pragma once

#include "common/store/store.h"
#include "common/wire/message.h"

void summary_fill(struct run_report *report, struct samples *samples,
                  const struct run_metadata *metadata, const char *machine_folder);
