/* A machine's rates, as benchmarks.jsonl holds them. */
#pragma once

#include <json-c/json.h>

#include "common/roofs/rates.h"

/* carm-roofline's converter refuses a line of a type that it does not know, so the rates of a run
 * are an object under this key in one of its records. */
#define RECORD_MACHINE_RATES "machine_rates"

/* Of each rate the newest sound value, or else the newest doubtful one. */
struct stored_rates {
    struct machine_rates rates;
    char timestamps[MACHINE_RATE_COUNT][TIMESTAMP_SIZE];
};

/* Takes in the rates of a record, if it has any. `*stored` is NULL until one has, and is then the
 * caller's to free. A value that is no time or size is passed over. Returns 0 or -ENOMEM. */
int stored_rates_add(struct stored_rates **stored, json_object *record);

/* Puts those that are not missing into a record. */
void stored_rates_put(json_object *record, const struct machine_rates *rates);
