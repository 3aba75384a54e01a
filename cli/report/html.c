/* The report as one HTML file: the dashboard's own files and the answers that they would ask carmd
 * for, as JSON, and web/report/loader.js to start them. */
#include <sys/param.h>

#include "cli/report/formats.h"
#include "cli/report/html_code.h"
#include "common/analysis/to_json.h"
#include "common/base/array.h"
#include "common/base/text.h"
#include "common/base/version.h"
#include "common/console/log.h"

#define PAGE_PATH "/report/page.html"
#define LOADER_PATH "/report/loader.js"
#define SCRIPTS_PLACE "<!-- scripts -->"

/* A browser slows down with more; those that would save least are left out. */
enum { POINTS_MAX = 5000 };

/* What the reader did not ask for is left out beyond these, so that the file stays small. */
enum { OTHER_POINTS_MAX = 2000, BREAKDOWN_REGIONS_MAX = 200, BREAKDOWN_ROWS_MAX = 2000 };

/* From web/embed.mk. For each file its path and its text, both terminated; then an empty path. */
extern const char web_assets[];

/* Returns the object of the files by their paths, and sets the two that are not for the loader. */
static json_object *gather_files(const char **page, const char **loader)
{
    json_object *files = json_object_new_object();

    for (const char *path = web_assets; *path;) {
        const char *text = path + strlen(path) + 1;

        if (strcmp(path, PAGE_PATH) == 0)
            *page = text;
        else if (strcmp(path, LOADER_PATH) == 0)
            *loader = text;
        else if (!text_starts_with(path, "/jobs/") && strcmp(path, "/main.js") != 0)
            json_put_text(files, path, text);
        path = text + strlen(text) + 1;
    }
    return files;
}

struct breakdown_target {
    const struct report *report;
    json_object *object;
};

/* Gives each point its ranks and threads, unless there are too many. */
static int put_breakdowns(struct merged_rows *merged, void *context)
{
    const struct breakdown_target *target = context;
    const struct report *report = target->report;
    json_object *points = json_object_object_get(target->object, "points");
    bool is_global = report->analysis.view->aggregation == AGGREGATE_GLOBAL;
    int result = 0;

    if (report->ranking.count > BREAKDOWN_REGIONS_MAX || merged->count > BREAKDOWN_ROWS_MAX)
        return 0;
    json_put_text(target->object, "breakdown", is_global ? "run" : "region");
    for (size_t i = 0; result == 0 && i < json_get_length(points); i++) {
        const char *region = is_global ? NULL : report->ranking.items[i].point->name;
        struct breakdown breakdown;

        result = breakdown_make(merged, region, &breakdown);
        if (result == 0)
            json_put(json_object_array_get_idx(points, i), "breakdown",
                     breakdown_to_json(&breakdown, &report->analysis));
        breakdown_clear(&breakdown);
    }
    return result;
}

/* `code` is NULL for a run without stacks. */
static int put_analysis(json_object *list, const struct report *report, struct html_code *code)
{
    const struct view *view = report->analysis.view;
    json_object *object = json_put(list, NULL, report_to_json(report));

    if (!object)
        return -ENOMEM;
    json_put_count(object, "left_out", view->points.count - report->ranking.count);
    if (code && html_code_put(code, report, json_object_object_get(object, "points")))
        return -ENOMEM;
    if (!opened_run_traits(report->run).has_rows || !breakdown_opens(view->aggregation))
        return 0;
    return opened_run_use_rows(report->run, put_breakdowns,
                               &(struct breakdown_target){ report, object });
}

static int put_other_view(json_object *list, struct report report, enum aggregation aggregation,
                          struct html_code *code)
{
    int result = opened_run_view(report.run, aggregation, &report.analysis.view);

    if (result || report.analysis.view->points.count > OTHER_POINTS_MAX)
        return result;
    result = analysis_rank(&report.analysis, SIZE_MAX, &report.ranking);
    if (result == 0)
        result = put_analysis(list, &report, code);
    free(report.ranking.items);
    return result;
}

/* The one that was asked for comes first. */
static int put_analyses(json_object *list, const struct report *asked, struct html_code *code)
{
    const struct run_traits traits = opened_run_traits(asked->run);
    struct report first = *asked;

    first.ranking.count = MIN(first.ranking.count, POINTS_MAX);
    int result = put_analysis(list, &first, code);
    for (enum aggregation other = 0; result == 0 && other < AGGREGATION_COUNT; other++) {
        if (other != asked->analysis.view->aggregation && run_has_view(&traits, other))
            result = put_other_view(list, *asked, other, code);
    }
    return result;
}

static int put_analyses_and_code(json_object *data, const struct report *report)
{
    json_object *list = json_put(data, "analyses", json_object_new_array());
    struct html_code code = {
        .text = report->omits_source ? LISTING_WITHOUT_TEXT : LISTING_OF_SOURCE,
        .listings = json_put(data, "listings", json_object_new_object()),
    };

    if (!code.listings)
        return -ENOMEM;
    int result = run_code_open(report->run, report->analysis.roofs, &code.code);
    if (result == 0 || result == -ENODATA)
        result = put_analyses(list, report, result ? NULL : &code);
    if (code.has_text)
        log_info("the report holds the source or the instructions of its hot spots; --no-source "
                 "leaves them out");
    run_code_close(&code.code);
    return result;
}

/* Only a "<" can end a script, and in JSON one only stands inside a string. */
static void print_as_script(FILE *file, const char *json)
{
    for (; *json; json++) {
        if (*json == '<')
            fputs("\\u003c", file);
        else
            fputc(*json, file);
    }
}

static int print_page(FILE *file, const char *page, const char *loader, json_object *contents)
{
    const char *json = json_as_line(contents), *place = strstr(page, SCRIPTS_PLACE);

    if (!json || !place)
        return -ENOMEM;
    fprintf(file, "%.*s<script id=\"contents\" type=\"application/json\">", (int)(place - page),
            page);
    print_as_script(file, json);
    fprintf(file, "</script>\n<script>\n%s</script>%s", loader, place + strlen(SCRIPTS_PLACE));
    return 0;
}

int report_write_html(FILE *file, const void *context)
{
    const struct report *report = context;
    const char *page = "", *loader = "";
    json_object *contents = json_object_new_object();
    json_object *data = json_put(contents, "data", json_object_new_object());

    json_put(data, "quality", quality_meanings_to_json());
    json_put_text(data, "version", CARM_VERSION);
    json_put_count(data, "top", report->top);
    json_put(data, "benchmarks", stored_benchmarks_to_json(&report->machine->benchmarks));
    json_put(contents, "files", gather_files(&page, &loader));
    int result = put_analyses_and_code(data, report);
    if (result == 0)
        result = print_page(file, page, loader, contents);
    json_object_put(contents);
    return result;
}
