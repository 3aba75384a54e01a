/* Decimal numbers in files that people save, with a point or a comma as their mark. */
#pragma once

#include <stdbool.h>

struct decimal {
    double value;
    unsigned decimals;
    char mark;           /* '.', ',' or 0 */
    bool may_be_grouped; /* as in 1,000: the mark could also separate thousands */
};

/* Reads a finite number at `*cursor` and moves past it. A comma is a mark only if `allows_comma`.
 */
bool decimal_take(const char **cursor, bool allows_comma, struct decimal *number);
