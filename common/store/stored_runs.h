/* The runs of one machine's applications.jsonl, without their points. */
#pragma once

#include <stdint.h>

#include "common/files/json.h"
#include "common/files/layout.h"
#include "common/store/followed_file.h"

enum { RUN_ID_SIZE = 17 };

/* It owns its strings, none of which is NULL. */
struct stored_run {
    char id[RUN_ID_SIZE]; /* 16 hexadecimal digits */
    bool has_own_id;      /* from its record; another tool's run gets a digest of its description */
    char *folder;         /* its machine's */
    const char *machine;  /* the end of that */
    char *name, *date, *command, *aggregation, *method;
    char *backend;   /* the method, if the record names none */
    char *flaw;      /* as record_has_flaw words it, or empty */
    int isa;         /* an enum isa that the record names; else negative */
    double threads;  /* NaN when not known */
    int exit_status; /* 0 when not known */
    bool is_incomplete;
    struct warnings warnings; /* from when it was profiled */
    size_t point_count;

    /* These find its record again. */
    size_t line;
    off_t offset;
    uint64_t checksum; /* of its description and its points' totals */
};

/* The record's run_id, else a digest of what carm-roofline tells runs apart by. False if the record
 * is no run. */
bool stored_run_identify(json_object *record, char id[RUN_ID_SIZE]);

/* The same for the same run, however its record is laid out. */
uint64_t stored_run_checksum(json_object *record);

/* Each returns 0, or -ENOMEM; either way the caller calls stored_run_clear. The first returns
 * -EINVAL if the record is no run. */
int stored_run_read(json_object *record, const char *folder, struct stored_run *run);
int stored_run_copy(const struct stored_run *run, struct stored_run *copy);

void stored_run_clear(struct stored_run *run);

/* By the second in which they began, and within it by their place in the file. */
int stored_run_compare_newest_first(const struct stored_run *a, const struct stored_run *b);

json_object *stored_run_to_json(const struct stored_run *run);

/* A zeroed one is empty. */
struct stored_runs {
    struct stored_run **items; /* newest first, after stored_runs_merge */
    size_t count;
    void *index; /* a tsearch tree, by id; only after stored_runs_merge */
};

/* Fills the empty `read` with the records that the file has gained, or with all. */
enum file_change stored_runs_read(struct followed_file *file, const char *folder,
                                  struct stored_runs *read);

/* Moves what was read to `runs`. A record replaces an earlier one with its own id. Those without
 * one are different runs unless their points are the same too. Without memory a run is left out. */
void stored_runs_merge(struct stored_runs *runs, struct stored_runs *read);

void stored_runs_clear(struct stored_runs *runs);

/* Borrowed until the next merge or clear; NULL if there is none. */
const struct stored_run *stored_runs_find(const struct stored_runs *runs, const char *id);
