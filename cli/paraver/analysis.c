#include "cli/paraver/analysis.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "cli/paraver/report.h"
#include "common/base/clock.h"
#include "common/console/log.h"
#include "common/paraver/read/trace_file.h"
#include "common/paraver/read/window_file.h"

struct progress {
    bool redraws, is_drawn; /* one line of a terminal */
    uint64_t due_ns;
};

static bool show_progress(double share, void *context)
{
    struct progress *progress = context;
    uint64_t now_ns = monotonic_ns();

    if (now_ns < progress->due_ns)
        return true;
    progress->due_ns = now_ns + (progress->redraws ? 100 * NS_PER_MS : 5 * NS_PER_S);
    progress->is_drawn = progress->redraws;
    if (progress->redraws)
        fprintf(stderr, "\rcarm: reading the trace: %.0f%%", 100 * share);
    else
        log_info("reading the trace: %.0f%%", 100 * share);
    return true;
}

static int load_trace(const struct trace_plan *plan, struct trace_report *report)
{
    struct progress progress = {
        .redraws = isatty(STDERR_FILENO) && strcmp(getenv("TERM") ?: "", "dumb") != 0,
        .due_ns = monotonic_ns() + 500 * NS_PER_MS,
    };
    struct prv_load_options options = { .declared = plan->roof.declared,
                                        .progress = plan->shows_progress ? show_progress : NULL,
                                        .context = &progress };
    int result = prv_trace_load(plan->trace_path, &options, &report->trace, &report->messages);

    if (progress.is_drawn)
        fputs("\r\033[K", stderr);
    return result;
}

static void choose_roof(const struct trace_plan *plan, struct trace_report *report)
{
    if (!report->choice.machine_name)
        return;
    roof_choose(&plan->roof, report->trace, &report->choice, &report->messages);
    report->roof_is_per_thread = plan->normalizes;
    report->roofline = prv_roofline_of(&report->choice.roof, plan->normalizes);
    if (report->choice.roof.threads > 1 && !plan->normalizes)
        PRV_WARN(&report->messages,
                 "the roof is that of %" PRIu32 " threads, but a burst is one thread's; "
                 "--normalize-by-threads divides the roof",
                 report->choice.roof.threads);
}

static const struct prv_roofline *roofline_of(const struct trace_report *report)
{
    return report->choice.machine_name ? &report->roofline : NULL;
}

static int select_bursts(const struct trace_plan *plan, struct trace_report *report)
{
    struct prv_filter *filter = &report->filter;

    report->view = prv_view_new(report->trace, report->window);
    if (!report->view)
        return -ENOMEM;
    *filter = prv_filter_default(report->view, plan->only_painted && report->window);
    if (!isnan(plan->from_s))
        filter->from_ns = prv_seconds_to_ns(plan->from_s);
    if (!isnan(plan->to_s))
        filter->to_ns = prv_seconds_to_ns(plan->to_s);
    if (!isnan(plan->min_intensity))
        filter->min_intensity = plan->min_intensity;
    if (!isnan(plan->min_duration_us))
        filter->min_duration_ns = round(plan->min_duration_us * 1e3);
    return prv_view_groups(report->view, filter, roofline_of(report), &report->groups);
}

/* The protocol's lines would spoil the JSON, which lists the files instead. */
static int export_all(const struct trace_plan *plan, struct trace_report *report)
{
    struct prv_export_request request = {
        .trace = report->trace,
        .window = report->window,
        .roofline = roofline_of(report),
        .only_painted = plan->only_painted,
        .protocol = plan->format == TRACE_FORMAT_TEXT ? stdout : NULL,
    };
    const char *last_obstacle = NULL;
    int result = 0;

    for (enum prv_export export = 0; result == 0 && export < PRV_EXPORT_COUNT; export ++) {
        const char *obstacle = prv_export_obstacle(&request, export);

        if (!obstacle)
            result = prv_export_write(&request, export, &report->exported, &report->messages);
        else if (obstacle != last_obstacle)
            PRV_WARN(&report->messages, "some windows are not exported: %s", obstacle);
        last_obstacle = obstacle;
    }
    return result;
}

/* A window that fails still leaves the trace's totals, but exports would ignore what was asked. */
static int analyse(const struct trace_plan *plan, struct trace_report *report)
{
    int result = roof_choose_machine(&plan->roof, &report->choice, &report->messages)
                     ?: load_trace(plan, report);

    if (!report->trace)
        return result;
    choose_roof(plan, report);
    if (plan->window_path && result == 0)
        result =
            prv_window_load(plan->window_path, report->trace, &report->window, &report->messages);
    if (select_bursts(plan, report))
        return -ENOMEM;
    if (plan->format == TRACE_FORMAT_TEXT)
        trace_report_print_text(report);
    if (plan->exports && result == 0)
        result = export_all(plan, report);
    int printed = plan->format == TRACE_FORMAT_JSON ? trace_report_print_json(report) : 0;
    if (printed || fflush(stdout) != 0 || ferror(stdout))
        return PRV_FAIL(&report->messages, -EIO, "cannot write the report: %s; check where it goes",
                        strerror(printed ? -printed : errno));
    return result;
}

int trace_analysis_run(const struct trace_plan *plan)
{
    struct trace_report report = { 0 };
    int result = analyse(plan, &report);

    for (size_t i = 0; i < report.messages.warnings.count; i++)
        log_warning("%s", report.messages.warnings.items[i]);
    if (result)
        log_error("%s", prv_error_text(&report.messages, result));
    prv_messages_clear(&report.messages);
    prv_exported_clear(&report.exported);
    roof_choice_clear(&report.choice);
    free(report.groups.by_label);
    prv_view_free(report.view);
    prv_window_free(report.window);
    prv_trace_free(report.trace);
    return result ? EXIT_FAILURE : EXIT_SUCCESS;
}
