#include "common/store/record_flaws.h"

#include <ctype.h>
#include <math.h>
#include <string.h>

#include "common/files/jsonl.h"

static const char *const number_keys[] = {
    "total_flops",
    "total_bytes",
    "runtime_s",
    "time_s",
    "overhead_estimate_s",
    "busy_threads_per_host",
    "usable_cpus_per_host",
    "usable_cores_per_host",
    "cpu_s",
    "precision_bits",
    "num_hosts",
    "arithmetic_intensity",
    "flops_per_second",
    "bandwidth",
    "calls",
    "samples",
    "num_regions",
    "num_ranks",
    "num_threads",
    "total_threads",
    "exit_status",
    "performance_gops",
    "bandwidth_gbps",
    "actual_frequency_hz",
    "size_per_thread_bytes",
    NULL,
};

/* Objects that hold nothing but numbers. */
static const char *const share_keys[] = { "mix", "time_parts_s", "cache-residency",
                                          "cache-line-utilization", NULL };

/* In the pattern, 0 stands for any digit. */
static bool starts_like(const char *text, const char *pattern)
{
    for (; *pattern; text++, pattern++) {
        if (*pattern == '0' ? !isdigit((unsigned char)*text) : *text != *pattern)
            return false;
    }
    return true;
}

static bool has_odd_date(json_object *object, const char *key, char *message)
{
    json_object *value = json_object_object_get(object, key);
    const char *date = value ? json_object_get_string(value) : "";

    if (!*date || starts_like(date, "0000-00-00T00:00") ||
        (starts_like(date, "0000-00-00") && strlen(date) == strlen("0000-00-00")))
        return false;
    snprintf(message, FLAW_TEXT_SIZE,
             "its %s '%.40s' may sort wrongly, so the newest record may not be taken; write it as "
             "2026-03-02T10:14:07",
             key, date);
    return true;
}

static bool has_unreadable_number(json_object *object, bool holds_shares, char *message)
{
    if (!json_object_is_type(object, json_type_object))
        return false;
    json_object_object_foreach(object, key, value)
    {
        if (!json_object_is_type(value, json_type_string) ||
            !(holds_shares || choice_index(key, number_keys) >= 0) ||
            !isnan(json_get_number(object, key)))
            continue;
        snprintf(message, FLAW_TEXT_SIZE,
                 "its %.40s is the text '%.40s', and so is not used; write it as a number, such as "
                 "1234.5",
                 key, json_object_get_string(value));
        return true;
    }
    return false;
}

static bool point_has_unreadable_number(json_object *point, char *message)
{
    json_object *fractions = json_object_object_get(point, "optional_fractions");

    for (const char *const *key = share_keys; *key; key++) {
        if (has_unreadable_number(json_object_object_get(point, *key), true, message) ||
            has_unreadable_number(json_object_object_get(fractions, *key), true, message))
            return true;
    }
    return has_unreadable_number(point, false, message);
}

bool record_has_flaw(json_object *record, char message[FLAW_TEXT_SIZE])
{
    json_object *metadata = json_object_object_get(record, "metadata");
    json_object *points = json_object_object_get(record, "points");

    for (size_t i = 0; i < json_get_length(points); i++) {
        if (point_has_unreadable_number(json_object_array_get_idx(points, i), message))
            return true;
    }
    return has_unreadable_number(record, false, message) ||
           has_unreadable_number(metadata, false, message) ||
           has_odd_date(record, "timestamp", message) || has_odd_date(metadata, "date", message);
}
