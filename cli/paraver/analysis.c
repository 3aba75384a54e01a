#include "cli/paraver/analysis.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "cli/paraver/report.h"
#include "cli/paraver/stored_roofs.h"
#include "common/base/clock.h"
#include "common/console/log.h"
#include "common/paraver/read/trace_file.h"
#include "common/paraver/read/window_file.h"

struct progress {
    bool redraws, is_drawn; /* one line of a terminal */
    uint64_t due_ns;
};

static int show_progress(double share, void *context)
{
    struct progress *progress = context;
    uint64_t now_ns = monotonic_ns();

    if (now_ns < progress->due_ns)
        return 0;
    progress->due_ns = now_ns + (progress->redraws ? 100 * NS_PER_MS : 5 * NS_PER_S);
    progress->is_drawn = progress->redraws;
    if (progress->redraws)
        fprintf(stderr, "\rcarm: reading the trace: %.0f%%", 100 * share);
    else
        log_info("reading the trace: %.0f%%", 100 * share);
    return 0;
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

static void choose_roof(struct trace_report *report)
{
    struct prv_roof_choice *choice = &report->choice;
    const struct counter_request *declared = &choice->request.declared;

    if (!choice->machine_name)
        return;
    prv_roof_choice_finish(choice, report->trace);
    if (!choice->suits_trace)
        PRV_WARN(&report->messages,
                 "%s has no roof of %s, so its %s %s roof is used; measure the right one with "
                 "'carm benchmark'",
                 choice->machine_name,
                 declared->isas || declared->data_types ? "that --isa and --data-type"
                                                        : "the trace's precision",
                 isa_names[choice->roof.isa], data_type_names[choice->roof.type]);
    if (choice->roof.threads > 1 && !choice->request.per_thread)
        PRV_WARN(&report->messages,
                 "the roof is that of %" PRIu32 " threads, but a burst is one thread's; "
                 "--normalize-by-threads divides the roof",
                 choice->roof.threads);
}

static int select_bursts(const struct trace_plan *plan, struct trace_report *report)
{
    struct prv_filter *filter = &report->filter;

    report->index = prv_index_new(report->trace, report->window);
    if (!report->index)
        return -ENOMEM;
    *filter = prv_filter_default(report->index, plan->only_painted && report->window);
    if (!isnan(plan->from_s))
        filter->from_ns = prv_seconds_to_ns(plan->from_s);
    if (!isnan(plan->to_s))
        filter->to_ns = prv_seconds_to_ns(plan->to_s);
    if (!isnan(plan->min_intensity))
        filter->min_intensity = plan->min_intensity;
    if (!isnan(plan->min_duration_us))
        filter->min_duration_ns = round(plan->min_duration_us * 1e3);
    return prv_index_groups(report->index, filter, prv_roof_choice_roofline(&report->choice),
                            &report->groups);
}

/* The protocol's lines would spoil the JSON, which lists the files instead. */
static int export_all(const struct trace_plan *plan, struct trace_report *report)
{
    struct prv_export_request request = {
        .trace = report->trace,
        .window = report->window,
        .roofline = prv_roof_choice_roofline(&report->choice),
        .only_painted = plan->only_painted,
        .protocol = plan->format == TRACE_FORMAT_TEXT ? stdout : NULL,
    };
    const char *last_obstacle = NULL;
    int result = 0;

    for (enum prv_export kind = 0; result == 0 && kind < PRV_EXPORT_COUNT; kind++) {
        const char *obstacle = prv_export_obstacle(&request, kind);

        if (!obstacle)
            result = prv_export_write(&request, kind, &report->exported, &report->messages);
        else if (obstacle != last_obstacle)
            PRV_WARN(&report->messages, "some windows are not exported: %s", obstacle);
        last_obstacle = obstacle;
    }
    return result;
}

/* A window that fails still leaves the trace's totals, but exports would ignore what was asked. */
static int analyse(const struct trace_plan *plan, struct trace_report *report)
{
    int result = stored_roofs_offer(plan->results_dir, &report->choice, &report->messages);

    if (result)
        return result;
    result = load_trace(plan, report);
    if (!report->trace)
        return result;
    choose_roof(report);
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
    struct trace_report report = { .choice.request = plan->roof };
    int result = analyse(plan, &report);

    for (size_t i = 0; i < report.messages.warnings.count; i++)
        log_warning("%s", report.messages.warnings.items[i]);
    if (result)
        log_error("%s", prv_error_text(&report.messages, result));
    prv_messages_clear(&report.messages);
    prv_exported_clear(&report.exported);
    prv_roof_choice_clear(&report.choice);
    free(report.groups.by_label);
    prv_index_free(report.index);
    prv_window_free(report.window);
    prv_trace_free(report.trace);
    return result;
}
