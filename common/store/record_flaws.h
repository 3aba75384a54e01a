/* What editing or a spreadsheet does to a record, and that would otherwise pass unnoticed: a number
 * in quotes reads as unknown, and a date in another form sorts wrongly. */
#pragma once

#include <json-c/json.h>
#include <stdbool.h>

struct record_flaw {
    size_t line;
    char message[200]; /* cause and remedy */
};

/* Sets the message for the first flaw of a benchmark's or a run's record, if it has one. */
bool record_find_flaw(json_object *record, struct record_flaw *flaw);
