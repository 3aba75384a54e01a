#include "cli/compare/gate.h"

#include <sys/param.h>

#include "cli/formats/table.h"
#include "common/base/array.h"
#include "common/console/log.h"
#include "common/points/code_points.h"

/* 110 is not more than 10% above 100, though in binary it may seem so. */
#define ROUNDING 1e-12

struct gate_limit {
    const char *option, *excess, *noun;
    enum quantity quantity;
    double percent;
    size_t checked, exceeded;
    const struct change *unknown; /* the first that lacks a value */
};

static void check(struct gate_limit *limit, const struct change *change)
{
    enum quantity quantity = limit->quantity;
    double growth = change_growth(change, quantity);
    struct phrase (*phrase_for)(double) =
        quantity == QUANTITY_SECONDS ? phrase_for_seconds : phrase_for_count;

    if (isnan(growth)) {
        if (!limit->unknown)
            limit->unknown = change;
        return;
    }
    limit->checked++;
    if (growth <= limit->percent / 100 + ROUNDING)
        return;
    limit->exceeded++;
    log_line(LOG_ERRORS, "fail: ", "%s %s: from %s to %s (%+.4g%%); --%s allows %g%%", change->name,
             limit->excess, phrase_for(change->base.values[quantity]).text,
             phrase_for(change->next.values[quantity]).text, 100 * growth, limit->option,
             limit->percent);
}

/* What came or went shows in the total. Which functions the remainder holds is up to sampling, and
 * a little time off the CPU doubles with the machine's other load. */
static bool is_gated(const struct gate *gate, const struct comparison *comparison,
                     const struct change *change, enum quantity quantity)
{
    const struct change *total = &comparison->total;
    double least = gate->min_share_percent / 100;

    if (!change->base.is_present || !change->next.is_present || is_pseudo_point(change->name))
        return false;
    return quantity != QUANTITY_SECONDS ||
           !(change->base.values[quantity] < least * total->base.values[quantity] &&
             change->next.values[quantity] < least * total->next.values[quantity]);
}

static int check_limit(const struct gate *gate, const struct comparison *comparison,
                       struct gate_limit limit)
{
    if (isnan(limit.percent))
        return 0;
    /* A record of regions that may nest has no total, and a global point is the total. */
    if (!isnan(change_growth(&comparison->total, limit.quantity)) &&
        !comparison_is_of_wholes(comparison))
        check(&limit, &comparison->total);
    for (size_t i = 0; i < comparison->count; i++) {
        if (is_gated(gate, comparison, &comparison->changes[i], limit.quantity))
            check(&limit, &comparison->changes[i]);
    }
    if (limit.exceeded)
        return (int)MIN(limit.exceeded, INT16_MAX);
    if (limit.unknown)
        log_error("--%s cannot be checked: a run lacks the %s of %s; profile both with a backend "
                  "that measures them, such as dbi",
                  limit.option, limit.noun, limit.unknown->name);
    else if (limit.checked == 0)
        log_error("--%s cannot be checked: the runs have no point in common, and no totals; "
                  "compare runs of one program",
                  limit.option);
    else
        log_info("pass: within the %g%% of --%s", limit.percent, limit.option);
    return limit.unknown || limit.checked == 0 ? -ENODATA : 0;
}

/* A run that lacks part of its work, or that crashed early, is fast and moves few bytes. */
static int check_whole(const char *which, const struct stored_run *run, const struct side *total)
{
    if (run->exit_status) {
        log_error(
            "the limits cannot be checked on a command that failed; fix and profile it again");
        return -ENODATA;
    }
    if (run->is_incomplete || (total->quality & QUALITY_INCOMPLETE)) {
        log_error(
            "the limits cannot be checked, as the %s run is incomplete; 'carm report %s' says "
            "why. Remove that cause, and profile it again",
            which, run->id);
        return -ENODATA;
    }
    return 0;
}

int gate_check(const struct gate *gate, const struct comparison *comparison)
{
    if (isnan(gate->slower_percent) && isnan(gate->more_bytes_percent))
        return 0;
    if (check_whole("base", comparison->base.run, &comparison->total.base) ||
        check_whole("new", comparison->next.run, &comparison->total.next))
        return -ENODATA;
    int time = check_limit(gate, comparison,
                           (struct gate_limit){ .option = "fail-if-slower",
                                                .excess = "is slower",
                                                .noun = "times",
                                                .quantity = QUANTITY_SECONDS,
                                                .percent = gate->slower_percent });
    int bytes = check_limit(gate, comparison,
                            (struct gate_limit){ .option = "fail-if-more-bytes",
                                                 .excess = "moves more bytes",
                                                 .noun = "bytes",
                                                 .quantity = QUANTITY_BYTES,
                                                 .percent = gate->more_bytes_percent });
    if (time > 0 || bytes > 0)
        return MAX(time, 0) + MAX(bytes, 0);
    return time ? time : bytes;
}
