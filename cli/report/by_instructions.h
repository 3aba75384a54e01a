/* The text and the figures show the roofline of instructions as they do that of FLOPs. */
#pragma once

#include "cli/report/formats.h"

/* Delivers the report with instructions in the place of each ranked point's FLOPs, and with their
 * verdicts. Returns as output_deliver does, and logs. */
int report_deliver_by_instructions(const char *path, output_writer *writer,
                                   const struct report *report);
