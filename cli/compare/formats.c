#include "cli/compare/formats.h"

#include "cli/formats/csv_writer.h"
#include "cli/formats/table.h"
#include "common/analysis/to_json.h"
#include "common/base/array.h"

enum { NAME_COLUMN_MAX = 40 };

/* Only equal values read as the same, however small a change is. */
static struct phrase phrase_for_growth(double growth)
{
    struct phrase phrase = { "" };

    if (growth == 0)
        snprintf(phrase.text, sizeof(phrase.text), "same");
    else if (isinf(growth))
        snprintf(phrase.text, sizeof(phrase.text), "from 0");
    else if (!isnan(growth))
        snprintf(phrase.text, sizeof(phrase.text), "%+.1f%%", 100 * growth);
    return phrase;
}

static uint32_t add_row(struct table *table, const struct change *change)
{
    static struct phrase (*const phrase_for[QUANTITY_COUNT])(
        double) = { phrase_for_seconds, phrase_for_count, phrase_for_count, phrase_for_number };
    const struct side *base = &change->base, *next = &change->next;
    const struct side *shown = next->is_present ? next : base;
    uint32_t quality = base->quality | next->quality;
    bool is_kept = base->is_present && next->is_present;

    table_add(table, "%s", phrase_for_name(change->name, NAME_COLUMN_MAX).text);
    table_add(table, "%s",
              base->is_present ? phrase_for_seconds(base->values[QUANTITY_SECONDS]).text : "-");
    for (enum quantity quantity = 0; quantity < QUANTITY_COUNT; quantity++) {
        bool is_time = quantity == QUANTITY_SECONDS;

        table_add(table, "%s",
                  is_time && !next->is_present
                      ? "-"
                      : phrase_for[quantity](shown->values[quantity]).text);
        table_add(table, "%s",
                  is_time && !is_kept ? change_status(change)
                                      : phrase_for_growth(change_growth(change, quantity)).text);
    }
    table_add(table, "%s%s%s", quality ? "[" : "", phrase_for_quality(quality, ", ").text,
              quality ? "]" : "");
    return quality;
}

static void add_run(struct table *table, const char *title, const struct compared_run *compared)
{
    const struct stored_run *run = compared->run;

    table_add_all(table, (const char *[]){ title, run->id, run->date, run->name, run->backend,
                                           run->machine, NULL });
}

int comparison_write_text(FILE *file, const void *context)
{
    const struct comparison *comparison = context;
    struct table runs = { .alignments = "llllll" }, table = { .alignments = "lrrrrrrrrrl" };
    uint32_t quality = 0;

    add_run(&runs, "Base:", &comparison->base);
    add_run(&runs, "New:", &comparison->next);
    int result = table_print(&runs, file);
    fputc('\n', file);
    table_add_all(&table, (const char *[]){ "", "Base time", "New time", "", "FLOPs", "", "Bytes",
                                            "", "FLOP/Byte", "", "", NULL });
    for (size_t i = 0; i < comparison->count; i++)
        quality |= add_row(&table, &comparison->changes[i]);
    if (!comparison_is_of_wholes(comparison))
        add_row(&table, &comparison->total);
    if (table_print(&table, file))
        result = -ENOMEM;
    if (quality)
        fputc('\n', file);
    quality_print_legend(file, quality);
    return result;
}

int comparison_write_json(FILE *file, const void *context)
{
    return output_json(file, comparison_to_json(context));
}

static void put_row(struct csv_writer *csv, const struct change *change, const char *status)
{
    csv_put_text(csv, change->name);
    csv_put_text(csv, status);
    for (enum quantity quantity = 0; quantity < QUANTITY_COUNT; quantity++) {
        csv_put_number(csv, change->base.values[quantity]);
        csv_put_number(csv, change->next.values[quantity]);
        csv_put_number(csv, change_growth(change, quantity));
    }
    csv_put_text(csv, phrase_for_quality(change->base.quality | change->next.quality, " ").text);
    csv_end_row(csv);
}

int comparison_write_csv(FILE *file, const void *context)
{
    const struct comparison *comparison = context;
    struct csv_writer csv = { .file = file };

    fputs("name,status", file);
    for (const char *const *name = quantity_names; name < quantity_names + QUANTITY_COUNT; name++)
        fprintf(file, ",base_%s,new_%s,%s_growth", *name, *name, *name);
    fputs(",quality\n", file);
    for (size_t i = 0; i < comparison->count; i++)
        put_row(&csv, &comparison->changes[i], change_status(&comparison->changes[i]));
    put_row(&csv, &comparison->total, "total");
    return 0;
}
