#include "common/points/point.h"

#include <sys/param.h>

#include "common/base/array.h"

void point_set_ratios(struct point *point)
{
    double seconds = point->lacks_rates ? NAN : point->runtime_s;

    point->intensity = point_ratio(point->flops, point->bytes);
    if (point->flops == 0 && range_is_wide(point->bytes_range))
        point->intensity = 0;
    point->flops_per_second = point_ratio(point->flops, seconds);
    point->bytes_per_second = point_ratio(point->bytes, seconds);
    point->line_utilization = point_ratio(point->bytes, point->traffic.l1_miss_bytes);
}

static struct value_range range_or_number(struct value_range range, double number)
{
    return range_is_wide(range) ? range : (struct value_range){ number, number };
}

struct value_range point_range(const struct point *point, enum measure measure)
{
    struct value_range flops = range_or_number(point->flops_range, point->flops);
    struct value_range bytes = range_or_number(point->bytes_range, point->bytes);
    double per_second = point->lacks_rates ? NAN : point_ratio(1, point->runtime_s);

    switch (measure) {
    case MEASURE_FLOPS:
        return flops;
    case MEASURE_BYTES:
        return bytes;
    case MEASURE_FLOPS_PER_SECOND:
        return range_or_number(range_times(flops, per_second), point->flops_per_second);
    case MEASURE_BYTES_PER_SECOND:
        return range_or_number(range_times(bytes, per_second), point->bytes_per_second);
    default:
        return range_or_number((struct value_range){ point_ratio(flops.least, bytes.most),
                                                     point_ratio(flops.most, bytes.least) },
                               point->intensity);
    }
}

void point_clear(struct point *point)
{
    free(point->label);
    free(point->short_name);
    code_place_free(&point->place);
    point_loops_clear(&point->loops);
    *point = (struct point){ 0 };
}

int points_append(struct points *points, struct point *point)
{
    if (point->label && ARRAY_APPEND(points->items, points->count, *point) == 0)
        return 0;
    point_clear(point);
    return -ENOMEM;
}

void points_free(struct points *points)
{
    for (size_t i = 0; i < points->count; i++)
        point_clear(&points->items[i]);
    free(points->items);
    *points = (struct points){ 0 };
}

int points_compare_slowest_first(const void *left, const void *right)
{
    const struct point *a = left, *b = right;

    if (a->runtime_s != b->runtime_s)
        return COMPARE(b->runtime_s, a->runtime_s);
    return strcmp(a->label, b->label);
}

double point_flops_done(const struct point *point)
{
    return isnan(point->flops) ? point->flops_per_second * point->runtime_s : point->flops;
}

double point_bytes_moved(const struct point *point)
{
    return isnan(point->bytes) ? point->bytes_per_second * point->runtime_s : point->bytes;
}

double point_shared_cpu_seconds(const struct point *point)
{
    return point->usable.cpus > 0 ? point->cpu_s / MAX(point->hosts, 1) / point->usable.cpus : 0;
}

double point_busy_threads(const struct point *point)
{
    return point->busy_threads ? (double)point->busy_threads * MAX(point->hosts, 1) : NAN;
}

static bool fits_on_axis(double value)
{
    const double limit = 1e30; /* only a damaged record is beyond it */

    return value > 1 / limit && value < limit;
}

bool point_is_plotted(const struct point *point)
{
    return fits_on_axis(point->intensity) && fits_on_axis(point->flops_per_second);
}

bool point_is_plotted_as_range(const struct point *point)
{
    struct value_range x = point_range(point, MEASURE_INTENSITY);
    struct value_range y = point_range(point, MEASURE_FLOPS_PER_SECOND);

    return range_is_wide(x) && fits_on_axis(x.least) && fits_on_axis(x.most) &&
           fits_on_axis(y.least) && fits_on_axis(y.most);
}

bool point_has_residency(const struct point *point)
{
    return cache_traffic_gives(&point->traffic, METRIC_CACHE_RESIDENCY) &&
           point_bytes_moved(point) > 0;
}

bool point_shows(const struct point *point, uint32_t metrics, enum metric metric)
{
    return (metrics & 1U << metric) && cache_traffic_gives(&point->traffic, metric);
}
