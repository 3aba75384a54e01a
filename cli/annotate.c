/* carm annotate: its options, and the choice of the function. */
#include <errno.h>
#include <string.h>

#include "cli/annotate/printing.h"
#include "cli/commands.h"
#include "cli/formats/table.h"
#include "cli/runs/results.h"
#include "common/base/text.h"
#include "common/console/log.h"

struct annotate_config {
    struct results_options results;
    bool shows_instructions, includes_callees;
    enum log_level verbosity;
};

static const struct cli_option options[] = {
    { .name = "asm",
      .help = "show the instructions, not the source",
      .parse = cli_parse_switch,
      .offset = offsetof(struct annotate_config, shows_instructions) },
    { .name = "callees",
      .help = "add the time of each call to the line that makes it",
      .parse = cli_parse_switch,
      .offset = offsetof(struct annotate_config, includes_callees) },
    RESULTS_OPTIONS(struct annotate_config),
    CLI_VERBOSE_OPTION(struct annotate_config),
    { 0 },
};

static const struct cli_command command = {
    .name = "carm annotate",
    .synopsis = "[RUN] FUNCTION [options]",
    .description =
        "Show a function's source with the time, FLOPs and bytes of each line, and the\n"
        "findings of each loop. FUNCTION may be a part of its name. Without RUN, take the\n"
        "newest run.\n"
        "\n"
        "    carm annotate solve\n"
        "\n" RUN_NAMES_HELP,
    .options = options,
    .fewest_operands = 1,
    .most_operands = 2,
};

/* The length of a function's name without the mark of an OpenMP construct's body. */
static size_t own_name_length(const char *name)
{
    static const char *const marks[] = { " (parallel ", " [clone ._omp_fn.", "._omp_fn." };

    for (size_t i = 0; i < sizeof(marks) / sizeof(*marks); i++) {
        if (strstr(name, marks[i]))
            return (size_t)(strstr(name, marks[i]) - name);
    }
    return strlen(name);
}

static bool is_named(const char *name, const char *wanted, size_t length)
{
    return own_name_length(name) == length && strncmp(name, wanted, length) == 0;
}

/* The function of that name, else the only one that has it as a part. Logs if it returns NULL. */
static const struct point *choose_function(const struct points *points, const char *wanted)
{
    const struct point *chosen = NULL, *other = NULL;

    for (const struct point *point = points->items; point < points->items + points->count;
         point++) {
        const char *function = point->place.function;

        if (!function || !*point->place.module)
            continue;
        if (is_named(function, wanted, strlen(wanted)) ||
            is_named(point_short_name(point), wanted, strlen(wanted)))
            return point;
        if (!strcasestr(function, wanted) && !strcasestr(point_short_name(point), wanted))
            continue;
        if (!chosen)
            chosen = point;
        else if (!is_named(function, chosen->place.function,
                           own_name_length(chosen->place.function)))
            other = point;
    }
    if (other)
        log_error("'%s' is ambiguous: it is in %s and in %s", wanted, point_short_name(chosen),
                  point_short_name(other));
    else if (!chosen)
        log_error("no function with '%s' in its name took enough time to be a point", wanted);
    if (other || !chosen)
        log_hint("'carm report --aggregation function' lists them");
    if (!chosen)
        log_hint("for a function whose time is in those that it calls, give --callees");
    return other ? NULL : chosen;
}

static int print_function(const struct annotate_config *config, const struct listed_run *run,
                          const struct point *function)
{
    enum listing_text text =
        config->shows_instructions ? LISTING_OF_INSTRUCTIONS : LISTING_OF_SOURCE;
    struct listing listing;
    int result = listing_make(run, function, text, &listing);

    if (result == 0) {
        paragraph_print(
            stdout, 4,
            "%s in %s%s: %s, %s FLOPs and %s bytes. The times of its lines are from %llu samples.",
            point_short_name(function), function->place.module,
            function->includes_callees ? ", with its callees" : "",
            phrase_for_seconds(function->runtime_s).text, phrase_for_count(function->flops).text,
            phrase_for_count(function->bytes).text, (unsigned long long)listing.samples);
        listing_print(stdout, run, &listing);
    }
    if (result == 0 && !listing_has_text(&listing)) {
        log_error("neither the source nor the instructions of %s can be shown",
                  point_short_name(function));
        log_hint("run this where its file is, or profile a run in which it takes longer");
        result = -ENODATA;
    } else if (listing.hint) {
        log_hint("%s", listing.hint);
    }
    listing_clear(&listing);
    return result;
}

/* With the bodies of its OpenMP constructs. */
static int annotate(const struct annotate_config *config, const struct run_code *code,
                    const char *wanted)
{
    const struct view *view =
        config->includes_callees ? results_view(code->run, AGGREGATE_INCLUSIVE) : code->functions;
    const struct point *chosen = view ? choose_function(&view->points, wanted) : NULL;
    int result = 0;

    if (!chosen)
        return -ENOENT;
    const char *name = chosen->place.function;
    for (size_t i = 0, printed = 0; result == 0 && i < view->points.count; i++) {
        const struct point *point = &view->points.items[i];

        if (!point->place.function || !is_named(point->place.function, name, own_name_length(name)))
            continue;
        if (printed++)
            putchar('\n');
        result = print_function(config, &code->listed, point);
    }
    return result;
}

static int annotate_named(const struct annotate_config *config, const struct results *results,
                          const char *run_name, const char *function)
{
    const struct stored_run *stored = results_find(results, run_name);
    struct roofs roofs = { 0 };
    struct run_code code = { 0 };

    if (!stored)
        return -ENOENT;
    struct opened_run *run = results_open_run(stored);
    int result = run ? stored_machine_roofs(catalog_machine_of(&results->catalog, stored), stored,
                                            NULL, &roofs)
                     : -ENOMEM;
    if (result == 0)
        result = results_open_code(run, &roofs, &code);
    if (result == 0)
        result = annotate(config, &code, function);
    if (result == -ENOMEM)
        log_error("out of memory");
    run_code_close(&code);
    roofs_free(&roofs);
    opened_run_free(run);
    return result;
}

int annotate_main(int argc, char **argv)
{
    struct annotate_config config = { 0 };
    struct results results;
    int operands = cli_parse_with_operands(&command, argc, argv, &config);

    if (operands < 0)
        return cli_exit_status(operands);
    log_set_level(config.verbosity);
    int result = results_open(&config.results, &results);
    if (result == 0)
        result =
            annotate_named(&config, &results, operands == 2 ? argv[1] : "last", argv[operands]);
    results_close(&results);
    return result ? EXIT_FAILURE : EXIT_SUCCESS;
}
