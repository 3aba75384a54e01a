#include "cli/formats/csv_writer.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "common/base/text.h"

static void start_cell(struct csv_writer *writer)
{
    if (writer->is_inside_row)
        fputc(',', writer->file);
    writer->is_inside_row = true;
}

void csv_put_text(struct csv_writer *writer, const char *text)
{
    char *valid = text_as_utf8(text ?: "");
    const char *quote = valid && strpbrk(valid, "\",;\t\r\n") ? "\"" : "";

    start_cell(writer);
    fputs(quote, writer->file);
    if (valid && *valid && strchr(CSV_FORMULA_STARTS, *valid))
        fputc('\'', writer->file);
    for (const char *c = valid; c && *c; c++) {
        if (*c == '"')
            fputc('"', writer->file);
        fputc(*c, writer->file);
    }
    fputs(quote, writer->file);
    free(valid);
}

void csv_put_number(struct csv_writer *writer, double number)
{
    start_cell(writer);
    if (isfinite(number))
        fprintf(writer->file, "%.15g", number);
}

void csv_end_row(struct csv_writer *writer)
{
    fputc('\n', writer->file);
    writer->is_inside_row = false;
}

void csv_put_row(struct csv_writer *writer, const char *const *texts)
{
    for (; *texts; texts++)
        csv_put_text(writer, *texts);
    csv_end_row(writer);
}
