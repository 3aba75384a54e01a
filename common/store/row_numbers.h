/* The members of a raw row's line that follow its texts. They are written and read without json-c,
 * which takes ten seconds or more for the rows of 10,000 ranks. */
#pragma once

#include <json-c/json.h>

#include "common/measurement/measurement.h"

struct row_numbers {
    struct row row; /* without its name */
    uint32_t pass, rank, thread;
    size_t event_count;
};

enum { ROW_NUMBERS_SIZE = 832 + EVENT_MAX * 21 };

/* Writes them from the comma before the first to the brace that ends the line's object. Returns
 * the end of the text. */
char *row_numbers_format(const struct row_numbers *numbers, char text[ROW_NUMBERS_SIZE]);

/* Reads what row_numbers_format writes, or wrote in version 1, to the letter, from the end of a
 * line. Returns where in the line that starts, or NULL if the line ends in any other way. */
const char *row_numbers_parse(const char *line, const char *end, struct row_numbers *numbers);

/* For a line that another tool has written or laid out. Absent numbers are 0. Returns 0 or
 * -EBADMSG. */
int row_numbers_from_json(json_object *line, struct row_numbers *numbers);
