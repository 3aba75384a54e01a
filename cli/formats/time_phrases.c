#include "cli/formats/time_phrases.h"

#include <math.h>
#include <string.h>

/* Of the time. Every program spends a little in the kernel, and is preempted now and then. */
#define NOTABLE_SHARE 0.05

/* A smaller part would read 0%. */
#define NAMED_SHARE_MIN 0.005

static size_t list_largest_first(const double parts[TIME_PART_COUNT], double seconds,
                                 struct phrase *phrase)
{
    double left[TIME_PART_COUNT];
    size_t used = 0;

    for (size_t part = 0; part < TIME_PART_COUNT; part++)
        left[part] = fmax(parts[part] / seconds, 0);
    for (;;) {
        size_t largest = 0;

        for (size_t part = 1; part < TIME_PART_COUNT; part++)
            largest = left[part] > left[largest] ? part : largest;
        if (left[largest] < NAMED_SHARE_MIN)
            return used;
        used += (size_t)snprintf(phrase->text + used, sizeof(phrase->text) - used, "%s%.0f%% %s",
                                 used ? ", " : "", 100 * fmin(left[largest], 1),
                                 time_part_titles[largest]);
        left[largest] = 0;
    }
}

struct phrase phrase_for_time_parts(const double parts[TIME_PART_COUNT], double seconds,
                                    double overhead_s)
{
    struct phrase phrase = { "" };
    size_t used = 0;

    if (seconds > 0 && time_parts_not_work(parts) >= NOTABLE_SHARE * seconds)
        used = list_largest_first(parts, seconds, &phrase);
    if (!isnan(overhead_s))
        snprintf(phrase.text + used, sizeof(phrase.text) - used,
                 "%smeasuring added an estimated %.40s", used ? "; " : "",
                 phrase_for_seconds(overhead_s).text);
    return phrase;
}

bool time_is_all_limit(const double parts[TIME_PART_COUNT], double seconds)
{
    enum time_part mostly = time_parts_mostly(parts, seconds);

    return mostly != TIME_OWN && parts[mostly] > (1 - NAMED_SHARE_MIN) * seconds;
}

struct phrase phrase_for_time_outside(double outside_s, double inside_s)
{
    struct phrase phrase = { "" };

    if (outside_s + inside_s > 0)
        snprintf(phrase.text, sizeof(phrase.text), "%.40s, %.0f%% of the run",
                 phrase_for_seconds(outside_s).text, 100 * outside_s / (outside_s + inside_s));
    return phrase;
}
