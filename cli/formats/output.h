/* Where a command's result goes. */
#pragma once

#include <json-c/json.h>
#include <stdio.h>

enum listing_format { LISTING_TEXT, LISTING_JSON, LISTING_CSV, LISTING_FORMAT_COUNT };

extern const char *const listing_format_names[];

/* The --format row of a command whose `type` has an `enum listing_format format`. */
#define LISTING_FORMAT_OPTION(type)                                                                \
    {                                                                                              \
        .name = "format", .arg = "FORMAT", .fallback = "text", .help = "text, json or csv",        \
        .parse = cli_parse_choice, .choices = listing_format_names,                                \
        .offset = offsetof(type, format)                                                           \
    }

/* Returns 0 or -errno. */
typedef int output_writer(FILE *file, const void *context);

/* Writes to `path`, or to stdout if that is NULL or "-". A file that exists is replaced only by a
 * whole one. Returns 0, or logs and returns -errno. */
int output_deliver(const char *path, output_writer *write, const void *context);

/* Indented. Frees the object. Returns 0 or -ENOMEM. */
int output_json(FILE *file, json_object *object);
