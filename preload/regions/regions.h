/* Begins and ends, as gate tasks. They take any name and any order, and report what is wrong. */
#pragma once

#include <stddef.h>
#include <stdint.h>

/* As a length: the name is a C string. */
#define NAME_IS_TERMINATED SIZE_MAX

void region_begin(const char *text, size_t length);
void region_end(const char *text, size_t length);
