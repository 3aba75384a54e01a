/* Judges a report's points by the roofs that are stored for its machine. */
#pragma once

#include "common/wire/message.h"

/* Sets the verdict of each point and region. Trouble with the roofs becomes a warning. */
void report_add_verdicts(struct run_report *report, const char *machine_folder);
