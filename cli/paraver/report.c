#include "cli/paraver/report.h"

#include <inttypes.h>
#include <stdlib.h>

#include "common/paraver/query/json.h"
#include "common/paraver/read/counters.h"

static const char *const level_names[PRV_LEVEL_COUNT] = { "L1", "L2", "L3", "DRAM" };

static void print_users_text(const char *text)
{
    char *escaped = text_for_terminal(text);

    fputs(escaped ?: "?", stdout);
    free(escaped);
}

static void print_total(const char *name, double total)
{
    if (isnan(total))
        printf("  %-10sn/a", name);
    else
        printf("  %-10s%.0f", name, total);
}

static void print_trace(const struct prv_trace *trace)
{
    const char *heading = "Counters";

    print_users_text(trace->path);
    printf("\n  Duration  %.9g s\n", (double)trace->duration_ns / 1e9);
    printf("  Threads   %" PRIu32 " (%zu with bursts)\n", trace->layout.thread_count,
           trace->thread_count);
    printf("  Bursts    %" PRIu32 "\n", trace->burst_count);
    print_total("FLOPs", trace->total_flops);
    putchar('\n');
    print_total("Bytes", trace->total_bytes);
    if (trace->assumed_access_bytes)
        printf(" (assuming %" PRIu32 " for each access; --isa and --data-type set that)",
               trace->assumed_access_bytes);
    putchar('\n');
    for (int i = 0; i < PRV_COUNTER_COUNT; i++) {
        if (trace->counters_used >> i & 1) {
            printf("  %-10s%s\n", heading, prv_counter_name(i));
            heading = "";
        }
    }
    heading = "Quality";
    for (size_t i = 0; i < QUALITY_WORD_COUNT; i++) {
        if (trace->quality & quality_words[i].flag) {
            printf("  %-10s%s: %s\n", heading, quality_words[i].word, quality_words[i].meaning);
            heading = "";
        }
    }
}

static void print_groups(const char *heading, const struct prv_group *groups, size_t count,
                         const struct prv_group *all)
{
    printf("\n  %10s %7s %11s %11s %11s  %s\n", "Bursts", "Time", "FLOP/Byte", "GFLOP/s", "GB/s",
           heading);
    for (const struct prv_group *group = groups; group < groups + count; group++) {
        if (group->bursts == 0)
            continue;
        printf("  %10" PRIu32 " %6.1f%% %11.4g %11.4g %11.4g  ", group->bursts,
               100 * group->ns / all->ns, point_ratio(group->flops, group->bytes),
               point_ratio(group->flops, group->ns), point_ratio(group->bytes, group->ns));
        print_users_text(group->label ?: "all");
        putchar('\n');
    }
}

static void print_roof(const struct trace_report *report)
{
    const struct roof *roof = &report->choice.roof;

    if (!report->choice.machine_name) {
        puts("\nNo roof is stored; run 'carm benchmark' where the trace was made, and name its "
             "results with --results-dir.");
        return;
    }
    printf("\nRoof: ");
    print_users_text(report->choice.machine_name);
    printf(", %s %s on %" PRIu32 " thread%s%s: %.4g GFLOP/s", isa_names[roof->isa],
           data_type_names[roof->type], roof->threads, roof->threads == 1 ? "" : "s",
           report->choice.request.per_thread && roof->threads > 1 ? ", per thread" : "",
           report->choice.roofline.peak_gflops);
    for (size_t level = 0; level < PRV_LEVEL_COUNT; level++) {
        if (report->choice.roofline.gb_per_s[level] > 0)
            printf(", %s %.4g", level_names[level], report->choice.roofline.gb_per_s[level]);
    }
    puts(" GB/s\n--machine-name, --isa, --data-type and --threads choose another.");
}

void trace_report_print_text(const struct trace_report *report)
{
    const struct prv_groups *groups = &report->groups;
    const struct prv_filter *filter = &report->filter;

    print_trace(report->trace);
    if (!report->trace->knows_both)
        return;
    printf(
        "\nOn the roofline: %" PRIu32 " bursts, of which %" PRIu32 " pass the filters\n"
        "(start from %.9g to %.9g s, at least %g FLOP/Byte and %g us%s). Rates are per thread.\n",
        report->index->plotted_count, groups->all.bursts, (double)filter->from_ns / 1e9,
        (double)filter->to_ns / 1e9, filter->min_intensity, filter->min_duration_ns / 1e3,
        filter->only_painted ? ", window value above 0" : "");
    if (groups->all.bursts && groups->label_count)
        print_groups("Window label", groups->by_label, groups->label_count, &groups->all);
    if (groups->all.bursts && report->choice.machine_name)
        print_groups("Lowest roof above", groups->by_roof, PRV_ABOVE_L1, &groups->all);
    else if (groups->all.bursts && !groups->label_count)
        print_groups("Selection", &groups->all, 1, &groups->all);
    print_roof(report);
}

static json_object *group_to_json(const struct prv_group *group)
{
    json_object *object = json_object_new_object();

    if (group->label)
        json_put_text(object, "label", group->label);
    json_put_count(object, "bursts", group->bursts);
    json_put_real(object, "time_s", group->ns / 1e9);
    json_put_real(object, "flops", group->flops);
    json_put_real(object, "bytes", group->bytes);
    return object;
}

static void put_groups(json_object *parent, const char *key, const struct prv_group *groups,
                       size_t count)
{
    json_object *list = json_put(parent, key, json_object_new_array());

    for (size_t i = 0; i < count; i++) {
        if (groups[i].bursts)
            json_put(list, NULL, group_to_json(&groups[i]));
    }
}

static void put_roof(json_object *parent, const struct trace_report *report)
{
    json_object *roof = json_put(parent, "roof", json_object_new_object());

    json_put_text(roof, "machine", report->choice.machine_name);
    json_put_text(roof, "isa", isa_names[report->choice.roof.isa]);
    json_put_text(roof, "data_type", data_type_names[report->choice.roof.type]);
    json_put_count(roof, "threads", report->choice.roof.threads);
    json_put_flag(roof, "per_thread", report->choice.request.per_thread);
    json_put_real(roof, "peak_gflops", report->choice.roofline.peak_gflops);
    json_object *levels = json_put(roof, "gb_per_s", json_object_new_object());
    for (size_t level = 0; level < PRV_LEVEL_COUNT; level++) {
        if (report->choice.roofline.gb_per_s[level] > 0)
            json_put_real(levels, level_names[level], report->choice.roofline.gb_per_s[level]);
    }
}

int trace_report_print_json(const struct trace_report *report)
{
    json_object *object = prv_trace_to_json(report->trace, &report->messages);
    const struct prv_groups *groups = &report->groups;

    json_put_count(object, "plotted", report->index->plotted_count);
    json_put(object, "filter", prv_filter_to_json(&report->filter));
    json_put(object, "selected", group_to_json(&groups->all));
    if (groups->label_count)
        put_groups(object, "by_label", groups->by_label, groups->label_count);
    if (report->choice.machine_name) {
        put_roof(object, report);
        put_groups(object, "by_roof", groups->by_roof, PRV_ABOVE_L1);
    }
    json_object *exports = json_put(object, "exports", json_object_new_array());
    for (size_t i = 0; i < report->exported.count; i++)
        json_put_text(exports, NULL, report->exported.paths[i]);
    return json_write_line(stdout, object);
}
