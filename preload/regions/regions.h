/* Begins and ends. They take any name and any order, report what is wrong, and return 0. */
#pragma once

#include <stddef.h>
#include <stdint.h>

/* As a length: the name is a C string. */
#define NAME_IS_TERMINATED SIZE_MAX

/* These go through the gate themselves. */
int region_begin(const char *text, size_t length);
int region_end(const char *text, size_t length);
