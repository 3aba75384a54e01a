/* The layout of the first CARM tool's two CSV files. In both, 0 stands for "not measured". */
#pragma once

#include <json-c/json.h>

#include "common/roofs/roof.h"

#define APPLICATIONS_SUFFIX "_applications.csv"
#define ROOFLINE_SUFFIX "_roofline.csv"

enum application_column {
    APP_DATE,
    APP_METHOD,
    APP_NAME,
    APP_ISA,
    APP_PRECISION,
    APP_THREADS,
    APP_INTENSITY,
    APP_GFLOPS,
    APP_GBPS,
    APP_SECONDS,
    APP_COLUMN_COUNT
};

enum { LEGACY_LEVEL_COUNT = 4 };

/* Each rate is followed by its instructions per cycle. */
enum roofline_column {
    ROOF_DATE,
    ROOF_ISA,
    ROOF_PRECISION,
    ROOF_THREADS,
    ROOF_LOADS,
    ROOF_STORES,
    ROOF_INTERLEAVED,
    ROOF_DRAM_BYTES,
    ROOF_OPERATION,
    ROOF_FIRST_LEVEL,
    ROOF_PEAK = ROOF_FIRST_LEVEL + 2 * LEGACY_LEVEL_COUNT,
    ROOF_FMA_PEAK = ROOF_PEAK + 2,
    ROOF_COLUMN_COUNT = ROOF_FMA_PEAK + 2
};

/* In the order of the enums, NULL-terminated. */
extern const char *const application_headers[], *const roofline_headers[];

extern const enum roof_level legacy_levels[LEGACY_LEVEL_COUNT];

/* These translate the name of an ISA or a data type, and return any other as it is. */
const char *name_from_legacy(const char *name);
const char *name_to_legacy(const char *name);
