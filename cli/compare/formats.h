/* Each of these writes a struct comparison. */
#pragma once

#include "cli/formats/output.h"

output_writer comparison_write_text, comparison_write_json, comparison_write_csv;
