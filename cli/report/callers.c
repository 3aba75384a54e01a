/* A report's call tree, as text, as JSON, and as folded stacks for flame graphs. */
#include <math.h>

#include "cli/formats/table.h"
#include "cli/report/formats.h"
#include "common/analysis/to_json.h"
#include "common/base/text.h"

/* The text leaves out calls with less of the time. */
#define SHOWN_SHARE_MIN 0.01

/* In a short run one sample can have that share, and would bring its whole stack along. */
#define SHOWN_SECONDS_MIN 0.005

enum { NAME_LENGTH_MAX = 56, INDENTED_LEVELS_MAX = 24 };

/* In the order of reading. `depth` follows. */
static uint32_t next_node(const struct call_tree *tree, uint32_t index, bool enters,
                          unsigned *depth)
{
    if (enters && tree->nodes[index].first_child != NO_NODE) {
        ++*depth;
        return tree->nodes[index].first_child;
    }
    for (; index != NO_NODE && tree->nodes[index].next_sibling == NO_NODE; --*depth)
        index = tree->nodes[index].parent;
    return index == NO_NODE ? NO_NODE : tree->nodes[index].next_sibling;
}

static void add_row(struct table *table, const struct call_node *node, unsigned depth,
                    double total_s)
{
    char *name = function_short_name(node->function, node->call_line);
    const struct call_totals *all = &node->inclusive;

    table_add(table, "%s", phrase_for_seconds(all->seconds).text);
    table_add(table, "%s", phrase_for_share(point_ratio(all->seconds, total_s)).text);
    table_add(table, "%s", node->own.seconds > 0 ? phrase_for_seconds(node->own.seconds).text : "");
    table_add(table, "%s", phrase_for_count(all->flops).text);
    table_add(table, "%s", phrase_for_count(all->bytes).text);
    table_add(table, "%s", node->is_apportioned ? "~" : "");
    table_add(table, "%*s%s%s%s%s",
              2 * (int)(depth < INDENTED_LEVELS_MAX ? depth : INDENTED_LEVELS_MAX), "",
              phrase_for_name(name ?: node->function, NAME_LENGTH_MAX).text,
              *node->call_line ? "  [" : "", text_base_name(node->call_line),
              *node->call_line ? "]" : "");
    free(name);
}

int callers_write_text(FILE *file, const void *context)
{
    const struct call_tree *tree = &((const struct report *)context)->calls;
    double total_s = tree->nodes->inclusive.seconds;
    struct table table = { .alignments = "rrrrrll" };
    double least_s = fmin(fmax(SHOWN_SHARE_MIN * total_s, SHOWN_SECONDS_MIN), total_s);
    unsigned depth = 0;

    table_add_all(&table, (const char *[]){ "Time", "Share", "Own", "FLOPs", "Bytes", "",
                                            "Function  [called at]", NULL });
    for (uint32_t index = 0; index != NO_NODE;) {
        bool is_shown = tree->nodes[index].inclusive.seconds >= least_s;

        if (is_shown)
            add_row(&table, &tree->nodes[index], depth, total_s);
        index = next_node(tree, index, is_shown, &depth);
    }
    int result = table_print(&table, file);
    fputc('\n', file);
    paragraph_print(
        file, 2,
        "Each figure but the own time includes the calls below it, and times are summed over all "
        "threads. Calls with under 1%% of the time, or 5 ms, are left out; --format json has "
        "them.");
    paragraph_print(file, 2,
                    "~: holds a function that is called from elsewhere too, so its figures are "
                    "apportioned by the samples of the stacks.");
    return result;
}

int callers_write_json(FILE *file, const void *context)
{
    const struct report *report = context;
    json_object *object = json_object_new_object();

    json_put(object, "run", stored_run_to_json(opened_run_stored(report->run)));
    json_object *calls = json_put(object, "calls", json_object_new_array());
    for (const struct call_node *node = report->calls.nodes;
         node < report->calls.nodes + report->calls.count; node++) {
        json_object *call = json_put(calls, NULL, json_object_new_object());

        json_put_text(call, "function", node->function);
        if (node->parent != NO_NODE)
            json_put_count(call, "caller", node->parent);
        if (*node->path)
            json_put_text(call, "module", text_base_name(node->path));
        if (*node->call_line)
            json_put_text(call, "called_at", node->call_line);
        json_put(call, "own", call_totals_to_json(&node->own));
        json_put(call, "inclusive", call_totals_to_json(&node->inclusive));
        json_put_flag(call, "is_apportioned", node->is_apportioned);
    }
    return output_json(file, object);
}

/* The format has no quoting, so a semicolon becomes a comma. */
static int write_frame(FILE *file, const struct call_node *node)
{
    char *name = function_short_name(node->function, node->call_line),
         *printable = name ? text_for_terminal(name) : NULL;

    for (const char *letter = printable; letter && *letter; letter++)
        fputc(*letter == ';' ? ',' : *letter, file);
    free(name);
    free(printable);
    return printable ? 0 : -ENOMEM;
}

int callers_write_folded(FILE *file, const void *context)
{
    const struct call_tree *tree = &((const struct report *)context)->calls;
    uint32_t *stack = calloc(tree->count, sizeof(*stack));
    unsigned depth = 0;
    int result = stack ? 0 : -ENOMEM;

    for (uint32_t index = 0; result == 0 && index != NO_NODE;
         index = next_node(tree, index, true, &depth)) {
        double microseconds = round(1e6 * tree->nodes[index].own.seconds);

        stack[depth] = index;
        for (unsigned level = 1; result == 0 && microseconds > 0 && level <= depth; level++) {
            result = write_frame(file, &tree->nodes[stack[level]]);
            if (level < depth)
                fputc(';', file);
            else
                fprintf(file, " %.0f\n", microseconds);
        }
    }
    free(stack);
    return result;
}
