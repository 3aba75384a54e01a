#include "common/measurement/mix.h"

const char *const mix_part_names[MIX_PART_COUNT] = {
    "f32", "f64", "scalar", "vector_128", "vector_256", "vector_512", "fma", "loads", "stores",
};

const char *const mix_part_titles[MIX_PART_COUNT] = {
    "f32", "f64", "scalar", "128-bit", "256-bit", "512-bit", "FMA", "loads", "stores",
};
