/* The files that a conversion makes. They are gathered in memory, so that bad input writes none.
 * Functions that return int return 0, or -errno after logging anything but -ENOMEM. */
#pragma once

#include <json-c/json.h>
#include <stdbool.h>
#include <stdio.h>

struct converted_file {
    char *path; /* below the output folder */
    FILE *stream;
    size_t entries; /* records or rows */
    char *text;
    size_t size;
    /* For a file of records, which may come from several CSV files: */
    size_t rows;                 /* that went into it so far */
    json_object *first_source;   /* the legacy_source of the first */
    json_object *rows_by_second; /* a count for each second and run or roof */
};

struct conversion {
    bool overwrite, dry_run, allow_lossy;
    struct converted_file **files;
    size_t count;
};

/* The file at `path`, which it takes and which may be NULL; started if it is new. Borrowed; NULL
 * when out of memory. */
struct converted_file *conversion_file(struct conversion *conversion, char *path);

/* Writes the files that have entries below `root`, and lists them on stdout. */
int conversion_write(struct conversion *conversion, const char *root);

void conversion_clear(struct conversion *conversion);

/* Each of these converts one input file. */
int convert_csv(struct conversion *conversion, const char *path);
int convert_jsonl(struct conversion *conversion, const char *path);
