/* What a table says beside its verdicts, and below them. */
#pragma once

#include "cli/formats/table.h"
#include "common/analysis/verdict.h"

#define SCALED_ROOF_NOTE "* The roof is scaled to the cores that the point's threads could use."

/* "[time-inflated, doubtful roof]", or empty. */
struct phrase phrase_for_caveats(uint32_t quality, const struct verdict *verdict);

enum { VERDICT_NOTES_MAX = 8, VERDICT_NOTE_SIZE = 240 };

/* Zeroed at the start. Each note is kept once. */
struct verdict_notes {
    char items[VERDICT_NOTES_MAX][VERDICT_NOTE_SIZE];
    size_t count;
};

/* Adds why the point's roof is doubtful, or why its type has none. */
void verdict_notes_add(struct verdict_notes *notes, const struct point *point,
                       enum verdict_status status, const struct verdict *verdict);
