/* Stores a finished run in a machine's folder. docs/file-formats.md describes the files.
 * Each function returns 0 or -errno. */
#pragma once

#include "common/files/json.h"
#include "common/files/layout.h"
#include "common/machine/machine.h"
#include "common/points/aggregate.h"
#include "common/run/outcome.h"

struct run_metadata {
    char run_id[17];
    const char *app_name, *command, *date, *backend;
    enum aggregation aggregation;
    enum row_kind row_kind;
    uint32_t metrics; /* a bit for each enum metric that the points may show */
    struct run_ending ending;
    uint32_t ranks, threads, threads_per_rank;
    bool complete;
    struct warnings warnings;
};

/* The object that a run's record and its raw rows both start with. */
json_object *run_metadata_to_json(const struct run_metadata *metadata);

/* Adds the member "code", unless the place is zeroed. */
void code_place_put(json_object *parent, const struct code_place *place);

/* The strings of that member, borrowed; NULL where there is none. */
struct code_place code_place_get(json_object *parent);

/* Adds the member `key` with the parts that are known, unless none is. */
void time_parts_put(json_object *parent, const char *key, const double parts[TIME_PART_COUNT]);

/* Puts [least, most], and nothing unless those differ. */
void range_put(json_object *parent, const char *key, struct value_range range);

/* An array of the words of enum quality flags. */
json_object *quality_to_json(uint32_t quality);

/* As raw rows spell them, in the order of the enums, NULL-terminated. */
extern const char *const event_role_names[], *const row_kind_names[];

/* Appends one line to applications.jsonl at `path`. */
int store_record(const char *path, const struct run_metadata *metadata,
                 const struct points *points);

/* Writes runs/<run id>.jsonl below `folder`. The run must be labelled. */
int store_raw_rows(const char *folder, const struct run_metadata *metadata, const struct run *run);

/* Writes machine.json in `folder`, unless it is there. */
int store_machine(const char *folder, const struct machine *machine);
