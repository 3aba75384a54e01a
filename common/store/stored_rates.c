#include "common/store/stored_rates.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "common/base/text.h"
#include "common/files/json.h"
#include "common/store/benchmarks.h"

/* Other rates are divided by, so a 0 among them is a fault of the file. */
static bool may_be_zero(size_t index)
{
    return index == MACHINE_RATE_INDEX(subnormal_add) ||
           index == MACHINE_RATE_INDEX(subnormal_multiply) ||
           index == MACHINE_RATE_INDEX(subnormal_divide) ||
           index == MACHINE_RATE_INDEX(branch_miss);
}

static bool read_rate(json_object *rates, size_t index, struct machine_rate *rate)
{
    json_object *entry = json_object_object_get(rates, machine_rate_name(index).text);

    *rate = (struct machine_rate){ .value = json_get_number(entry, "value") };
    benchmark_read_doubt(entry, rate->doubt);
    return isfinite(rate->value) && (rate->value > 0 || (rate->value == 0 && may_be_zero(index)));
}

static bool replaces(const struct machine_rate *rate, const char *timestamp,
                     const struct machine_rate *known, const char *known_timestamp)
{
    if (isnan(known->value))
        return true;
    if (machine_rate_is_sound(rate) != machine_rate_is_sound(known))
        return machine_rate_is_sound(rate);
    return strcmp(timestamp, known_timestamp) > 0;
}

int stored_rates_add(struct stored_rates **stored, json_object *record)
{
    json_object *rates = json_object_object_get(record, RECORD_MACHINE_RATES);
    const char *timestamp = json_get_text(record, "timestamp") ?: "";

    if (!json_object_is_type(rates, json_type_object))
        return 0;
    if (!*stored) {
        *stored = calloc(1, sizeof(**stored));
        if (!*stored)
            return -ENOMEM;
        (*stored)->rates = *machine_rates_missing();
    }
    for (size_t i = 0; i < MACHINE_RATE_COUNT; i++) {
        struct machine_rate rate, *known = machine_rate_at(&(*stored)->rates, i);

        if (read_rate(rates, i, &rate) &&
            replaces(&rate, timestamp, known, (*stored)->timestamps[i])) {
            *known = rate;
            text_copy((*stored)->timestamps[i], TIMESTAMP_SIZE, timestamp);
        }
    }
    return 0;
}

void stored_rates_put(json_object *record, const struct machine_rates *rates)
{
    json_object *object = json_put(record, RECORD_MACHINE_RATES, json_object_new_object());

    for (size_t i = 0; i < MACHINE_RATE_COUNT; i++) {
        const struct machine_rate *rate = machine_rate_at(rates, i);

        if (isnan(rate->value))
            continue;
        json_object *entry = json_put(object, machine_rate_name(i).text, json_object_new_object());
        benchmark_put_doubt(entry, rate->doubt);
        json_put_real(entry, "value", rate->value);
    }
}
