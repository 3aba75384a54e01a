/* The run that a request names, and its points by any aggregation. The caller holds the catalog's
 * lock, and for a live run the collector's. */
#pragma once

#include "daemon/dashboard/api/api.h"

/* Either `live` or `stored` is set. It must stay where it is, since its samples point into it. */
struct subject {
    struct live_run *live;
    struct collector *collector;
    const struct live_listing *listing;
    struct stored_run *stored;
    struct stored_machine *machine; /* NULL if a live run's machine has no folder yet */
    struct judge judge;
    struct run raw_rows;
    struct samples samples;
    bool has_tried_samples;
    int samples_error;
};

enum { NO_MODE = -1 };

void subject_clear(struct subject *subject);

/* False, with samples_error set, if its raw rows cannot be read. */
bool subject_load_samples(struct subject *subject);

bool subject_rows_give(struct subject *subject, int mode);
bool subject_has_regions(struct subject *subject);

/* The name of the mode that it was profiled with. Borrowed. */
const char *subject_recorded_name(const struct subject *subject);

/* The recorded mode; but its functions for one point of a program without regions, unless only that
 * point has counts. */
int subject_usual_mode(struct subject *subject);

/* Borrowed; NULL if its raw rows do not give them. A live run may be asked once. */
const struct marks *subject_marks(struct subject *subject, int mode);

/* The request's `aggregation`, or NO_MODE. If it names none that exists, this sets `*refusal` and
 * the request's status. */
int request_aggregation(struct request *request, json_object **refusal);

json_object *refuse_unknown_run(struct request *request, const char *id);
