/* The run that a request names, be it live or stored. */
#pragma once

#include "daemon/dashboard/api/api.h"

/* Either `live`, which it keeps locked, or `stored` is set. */
struct requested_run {
    struct dashboard *dashboard;
    struct live_run *live;
    struct opened_run *stored;
    struct stored_run description;
    uint64_t snapshots; /* of a live one */
    struct roofs roofs; /* narrowed by the request */
    struct run_traits traits;
};

/* Each finds the run `id` of `machine`, either of which may be NULL, and returns 0, -ENOENT or
 * -ENOMEM. Either way the caller calls requested_run_close. The second passes live runs over. */
int requested_run_open(struct request *request, const char *machine, const char *id,
                       struct requested_run *run);
int requested_run_open_stored(struct request *request, const char *machine, const char *id,
                              struct requested_run *run);

void requested_run_close(struct requested_run *run);

/* As opened_run_view. The view lasts until the run is closed. */
int requested_run_view(struct requested_run *run, enum aggregation aggregation,
                       const struct view **view);

/* As opened_run_use_rows. -EBUSY while a live run is being stored. */
int requested_run_use_rows(struct requested_run *run,
                           int (*use)(struct merged_rows *, void *context), void *context);

/* Sets `aggregation` to the request's, or to NO_AGGREGATION. Returns 0, or -EINVAL if there is none
 * of that name. */
int request_aggregation(const struct request *request, enum aggregation *aggregation);

/* The same, but with the run's usual one in the place of none, or of one that it lacks. */
int requested_run_aggregation(const struct request *request, const struct requested_run *run,
                              enum aggregation *aggregation);

/* The answer for an error of any of these. `id` may be NULL. */
json_object *refuse_run(struct request *request, int error, const char *id);

/* Sets the answer, and returns 0; or an error that refuse_run words. */
typedef int run_handler(struct request *request, struct requested_run *run, json_object **answer);

/* Opens the run that the request names, for `handle`. Returns its answer or the refusal. */
json_object *answer_about_run(struct request *request, run_handler *handle);

/* As stored_run_to_json, with `live` and `snapshots` besides. */
json_object *live_run_to_json(const struct live_listing *listing);
