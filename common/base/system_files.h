/* Reads the small text files of /proc and /sys. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

enum { LINE_SIZE = 1024, CPU_MAX = 8192 };

/* Opens for reading the path that the format gives. NULL on failure. */
FILE *open_formatted(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* Reads the first line, without its newline, and closes the file. Returns 0, -ENOENT if `file` is
 * NULL, or -ENODATA. */
int read_first_line(FILE *file, char line[LINE_SIZE]);

struct cpu_list {
    bool has[CPU_MAX];
    uint32_t count;
};

/* Parses a list such as "0-3,8". */
void cpu_list_parse(const char *text, struct cpu_list *list);
