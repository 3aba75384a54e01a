#include "cli/compare/gate.h"

#include "cli/formats/table.h"
#include "common/base/array.h"
#include "common/console/log.h"
#include "common/points/code_points.h"

/* 110 is not more than 10% above 100, though in binary it may seem so. */
#define ROUNDING 1e-12

struct limit {
    const char *option, *excess, *subject;
    enum quantity quantity;
    double percent;
    size_t checked, exceeded;
    const struct change *unknown; /* the first that lacks a value */
};

static void check(struct limit *limit, const struct change *change)
{
    enum quantity quantity = limit->quantity;
    double growth = change_growth(change, quantity);
    struct words (*words_for)(double) =
        quantity == QUANTITY_SECONDS ? words_for_seconds : words_for_count;

    if (isnan(growth)) {
        limit->unknown = limit->unknown ?: change;
        return;
    }
    limit->checked++;
    if (growth <= limit->percent / 100 + ROUNDING)
        return;
    limit->exceeded++;
    log_line(LOG_ERRORS, "fail: ", "%s %s: from %s to %s (%+.4g%%); --%s allows %g%%", change->name,
             limit->excess, words_for(change->base.values[quantity]).text,
             words_for(change->next.values[quantity]).text, 100 * growth, limit->option,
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
                       struct limit limit)
{
    if (isnan(limit.percent))
        return EXIT_SUCCESS;
    /* A record of regions that may nest has no total, and a global point is the total. */
    if (!isnan(change_growth(&comparison->total, limit.quantity)) &&
        !comparison_is_of_wholes(comparison))
        check(&limit, &comparison->total);
    for (size_t i = 0; i < comparison->count; i++) {
        if (is_gated(gate, comparison, &comparison->changes[i], limit.quantity))
            check(&limit, &comparison->changes[i]);
    }
    if (limit.exceeded)
        return EXIT_BEYOND_LIMIT;
    if (limit.unknown)
        log_error("--%s cannot be checked: a run lacks the %s of %s; profile both with a backend "
                  "that measures them, such as dbi",
                  limit.option, limit.subject, limit.unknown->name);
    else if (limit.checked == 0)
        log_error("--%s cannot be checked: the runs have no point in common, and no totals; "
                  "compare runs of one program",
                  limit.option);
    else
        log_info("pass: within the %g%% of --%s", limit.percent, limit.option);
    return limit.unknown || limit.checked == 0 ? EXIT_FAILURE : EXIT_SUCCESS;
}

int gate_check(const struct gate *gate, const struct comparison *comparison)
{
    if (isnan(gate->slower_percent) && isnan(gate->more_bytes_percent))
        return EXIT_SUCCESS;
    /* A program that crashes early is fast and moves few bytes. */
    if (comparison->base.run->exit_status || comparison->next.run->exit_status) {
        log_error(
            "the limits cannot be checked on a command that failed; fix and profile it again");
        return EXIT_FAILURE;
    }
    int time = check_limit(gate, comparison,
                           (struct limit){ .option = "fail-if-slower",
                                           .excess = "is slower",
                                           .subject = "times",
                                           .quantity = QUANTITY_SECONDS,
                                           .percent = gate->slower_percent });
    int bytes = check_limit(gate, comparison,
                            (struct limit){ .option = "fail-if-more-bytes",
                                            .excess = "moves more bytes",
                                            .subject = "bytes",
                                            .quantity = QUANTITY_BYTES,
                                            .percent = gate->more_bytes_percent });
    return time > bytes ? time : bytes;
}
