/* The instructions around a function's samples. */
#pragma once

#include "common/listing/rows.h"

/* The function must have samples. If objdump cannot be started, the part has that error. Returns 0
 * or -ENOMEM; either way the caller clears the part. */
int instruction_rows_make(const struct listed_code *code, struct listing_part *part);
