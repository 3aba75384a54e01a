/* Each of these writes a struct analysis. */
#pragma once

#include "cli/formats/output.h"

output_writer report_write_text, report_write_json, report_write_csv, report_write_html;

/* These need a point that mark_is_plotted. */
output_writer report_write_svg, report_write_png, report_write_pdf;
