/* Sizes and frequencies as people write them. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* "4096", "16KiB", "1.5 mb". K, M, G and T are powers of 1024, with or without "i" and "B". */
bool size_parse(const char *text, uint64_t *bytes);

/* "2GHz", "3200mhz", "2.4e9". */
bool frequency_parse(const char *text, double *hertz);

/* Returned by value, so that several fit in one printf. */
struct size_text {
    char text[32];
};

/* Rounded for reading: "24 KiB", "1.5 MiB". */
struct size_text size_format(uint64_t bytes);
