/* What editing or a spreadsheet does to a record, and that would otherwise pass unnoticed: a number
 * such as "1,5" reads as unknown, and a date in another form sorts wrongly. */
#pragma once

#include <json-c/json.h>
#include <stdbool.h>

enum { FLAW_TEXT_SIZE = 200 };

struct record_flaw {
    size_t line;
    char message[FLAW_TEXT_SIZE];
};

/* Of a benchmark's or a run's record. Words the first flaw, with its remedy. */
bool record_has_flaw(json_object *record, char message[FLAW_TEXT_SIZE]);
