/* carm compare over runs with different numbers of threads or ranks. */
#pragma once

#include "cli/formats/output.h"
#include "cli/runs/results.h"

/* `aggregation` may be NO_AGGREGATION. Returns 0, or logs and returns -errno. */
int scaling_compare(const struct results *results, char **names, size_t count,
                    enum aggregation aggregation, enum listing_format format);
