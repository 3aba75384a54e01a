/* The decimal numbers of window and legend files, with a point or a comma as their mark. */
#pragma once

#include <stdbool.h>

struct prv_decimal {
    double value;
    unsigned decimals;
    char mark;           /* '.', ',' or 0 */
    bool may_be_grouped; /* as in 1,000: the mark could also separate thousands */
};

/* Reads a finite number at `*cursor` and moves past it. A comma is a mark only if `allows_comma`.
 */
bool prv_take_decimal(const char **cursor, bool allows_comma, struct prv_decimal *number);
