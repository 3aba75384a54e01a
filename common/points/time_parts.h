/* What a point's time was spent on. An array of parts is in seconds and adds up to the point's
 * time. A part that was not measured is NaN. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#include "common/points/elapsed.h"

/* In the order of their names, since a record's keys are sorted. */
enum time_part {
    TIME_KERNEL,
    TIME_OFF_CPU,
    TIME_OWN,
    TIME_UNKNOWN, /* what could not be told apart, because a part was not measured */
    TIME_WAITING,
    TIME_PART_COUNT
};

/* For programs, and for people. */
extern const char *const time_part_names[TIME_PART_COUNT], *const time_part_titles[TIME_PART_COUNT];

/* How much of the time of a point's rows was looked at. Zeroed at the start. */
struct time_coverage {
    double all_ns, cpu_ns;
    double clocked_ns;     /* of all_ns, on threads whose CPU clock was read */
    double sampled_cpu_ns; /* of cpu_ns, on threads that were sampled */
    uint64_t samples;
    bool is_cpu_time; /* as that of functions is, so none of it can be off the CPU */
};

void time_coverage_add(struct time_coverage *coverage, const struct run_row *row);

/* Gives each part's share of the time of the spans, which are in the order of their threads. All
 * are NaN if nothing is known, or when out of memory. */
void time_parts_share_out(const struct span *spans, size_t count,
                          const struct time_coverage *coverage, double shares[TIME_PART_COUNT]);

void time_parts_scale(double parts[TIME_PART_COUNT], double factor);
void time_parts_forget(double parts[TIME_PART_COUNT]);

/* The time known to be in the kernel, off the CPU or waiting. No roof has anything to do with it.
 */
double time_parts_not_work(const double parts[TIME_PART_COUNT]);

/* The largest of those three if together they are most of `seconds`; else TIME_OWN. */
enum time_part time_parts_mostly(const double parts[TIME_PART_COUNT], double seconds);
