/* The report as one HTML file: the dashboard's own files and the answers that they would ask carmd
 * for, as JSON, and web/report/loader.js to start them. */
#include <sys/param.h>

#include "cli/report/analysis.h"
#include "cli/report/formats.h"
#include "common/analysis/breakdown.h"
#include "common/base/array.h"
#include "common/base/text.h"
#include "common/base/version.h"
#include "common/files/jsonl.h"
#include "common/store/stored_benchmarks.h"

#define PAGE_PATH "/report/page.html"
#define LOADER_PATH "/report/loader.js"
#define SCRIPTS_MARK "<!-- scripts -->"

/* A browser slows down with more; those that would save least are left out. */
enum { POINTS_MAX = 5000 };

/* What the reader did not ask for is left out beyond these, so that the file stays small. */
enum { OTHER_POINTS_MAX = 2000, BREAKDOWN_REGIONS_MAX = 200, BREAKDOWN_SAMPLES_MAX = 2000 };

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
        else if (!text_starts_with(path, "/jobs/"))
            json_put_text(files, path, text);
        path = text + strlen(text) + 1;
    }
    return files;
}

/* The verdicts pool all frequencies, so the roofs that are drawn must too. */
static json_object *benchmarks_of(const struct shelf_machine *machine)
{
    char *path = text_format("%s/" BENCHMARKS_FILE, machine->folder);
    struct stored_benchmarks benchmarks = { 0 };
    size_t bad_lines = 0;

    /* Whatever is wrong with the file was said when the roofs were loaded. */
    if (path)
        (void)jsonl_read(path, stored_benchmarks_add, &benchmarks, &bad_lines);
    for (size_t i = 0; i < benchmarks.count; i++)
        benchmarks.items[i].frequency_hz = 0;
    json_object *list = stored_benchmarks_to_json(&benchmarks);
    stored_benchmarks_clear(&benchmarks);
    free(path);
    return list;
}

/* Gives each point its ranks and threads. The list is in the order of the analysis. */
static int put_breakdowns(json_object *points, const struct analysis *analysis)
{
    const struct samples *all = &analysis->run->samples;
    struct sample *scratch = calloc(all->count + 1, sizeof(*scratch));

    for (size_t i = 0; scratch && i < analysis->count; i++) {
        struct samples copy = *all;

        copy.items = memcpy(scratch, all->items, all->count * sizeof(*scratch));
        json_put(json_object_array_get_idx(points, i), "breakdown",
                 breakdown_to_json(
                     &copy, analysis->mode == AGGREGATE_GLOBAL ? NULL : analysis->points[i].name,
                     analysis->judge));
    }
    int result = scratch ? 0 : -ENOMEM;
    free(scratch);
    return result;
}

static int put_analysis(json_object *list, const struct analysis *analysis)
{
    const struct opened_run *run = analysis->run;
    json_object *object = json_put(list, NULL, analysis_to_json(analysis));
    json_object *points = json_object_object_get(object, "points");
    bool is_global = analysis->mode == AGGREGATE_GLOBAL;

    if (!points)
        return -ENOMEM;
    json_put_count(object, "left_out", analysis->marks->count - analysis->count);
    if (!run->has_rows || !(is_global || analysis->mode == AGGREGATE_REGION_MERGED) ||
        analysis->count > BREAKDOWN_REGIONS_MAX || run->samples.count > BREAKDOWN_SAMPLES_MAX)
        return 0;
    json_put_text(object, "breakdown", is_global ? "run" : "region");
    return put_breakdowns(points, analysis);
}

/* The one that was asked for comes first. */
static int put_analyses(json_object *list, const struct analysis *asked)
{
    struct analysis first = *asked;

    first.count = MIN(first.count, POINTS_MAX);
    int result = put_analysis(list, &first);

    for (enum aggregation mode = 0; result == 0 && mode < AGGREGATION_COUNT; mode++) {
        struct analysis other = *asked;

        if (mode == asked->mode || !opened_run_gives(asked->run, mode))
            continue;
        other.mode = mode;
        result = analysis_rank(&other);
        if (result == 0 && other.count <= OTHER_POINTS_MAX)
            result = put_analysis(list, &other);
        free(other.points);
    }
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

int report_write_html(FILE *file, const void *context)
{
    const struct analysis *analysis = context;
    const char *page = "", *loader = "";
    json_object *contents = json_object_new_object();
    json_object *data = json_put(contents, "data", json_object_new_object());
    json_object *meanings = json_put(data, "quality", json_object_new_object());

    for (size_t i = 0; i < QUALITY_WORD_COUNT; i++)
        json_put_text(meanings, quality_words[i].word, quality_words[i].meaning);
    json_put_text(data, "version", CARM_VERSION);
    json_put_count(data, "top", analysis->top);
    json_put(data, "benchmarks", benchmarks_of(analysis->run->machine));
    json_put(contents, "files", gather_files(&page, &loader));
    int result = put_analyses(json_put(data, "analyses", json_object_new_array()), analysis);
    const char *json = result ? NULL : json_as_line(contents), *mark = strstr(page, SCRIPTS_MARK);
    if (json && mark) {
        fprintf(file, "%.*s<script id=\"contents\" type=\"application/json\">", (int)(mark - page),
                page);
        print_as_script(file, json);
        fprintf(file, "</script>\n<script>\n%s</script>%s", loader, mark + strlen(SCRIPTS_MARK));
    }
    json_object_put(contents);
    return json && mark ? 0 : result ?: -ENOMEM;
}
