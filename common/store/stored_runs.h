/* The runs of one machine's applications.jsonl. */
#pragma once

#include "common/analysis/mark.h"

#define APPLICATIONS_FILE "applications.jsonl"

enum { RUN_ID_SIZE = 17 };

struct stored_run {
    char id[RUN_ID_SIZE]; /* 16 hexadecimal digits */
    size_t order;         /* in the file */
    char *name, *date, *command, *aggregation, *method;
    char *backend;         /* the method, if the record names none */
    double threads;        /* NaN when not known */
    int exit_status;       /* 0 when not known */
    json_object *warnings; /* an array of texts, or NULL */
    bool is_incomplete;
    struct marks recorded;
    uint32_t possible_modes; /* a bit for each that its raw rows give; 0 until they are read */
    struct marks by_mode[AGGREGATION_COUNT]; /* made from the raw rows, once asked for */
};

struct stored_runs {
    struct stored_run **items;
    size_t count;
    void *index; /* a tsearch tree, by id */
};

/* The record's run_id, else a digest of what carm-roofline tells runs apart by. False if the record
 * is no run. */
bool stored_run_identify(json_object *record, char id[RUN_ID_SIZE]);

/* A jsonl_visitor of a struct stored_runs. A record replaces an earlier one of the same id. */
int stored_runs_add(json_object *record, void *context);

void stored_runs_clear(void *context);

int stored_run_compare_newest_first(const struct stored_run *a, const struct stored_run *b);
void stored_runs_sort_newest_first(struct stored_runs *runs);

/* Borrowed until the next add or clear; NULL if there is none. */
struct stored_run *stored_runs_find(const struct stored_runs *runs, const char *id);

json_object *stored_run_to_json(const struct stored_run *run);
