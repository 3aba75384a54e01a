#include "common/base/decimal.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

static size_t digits_at(const char *text)
{
    size_t count = 0;

    while (isdigit((unsigned char)text[count]))
        count++;
    return count;
}

bool decimal_take(const char **cursor, bool allows_comma, struct decimal *number)
{
    const char *start = *cursor, *at = start;
    char copy[400];

    *number = (struct decimal){ 0 };
    at += *at == '-' || *at == '+';
    const char *whole = at;
    size_t whole_digits = digits_at(whole);
    at += whole_digits;
    if ((*at == '.' || (*at == ',' && allows_comma)) && digits_at(at + 1)) {
        number->mark = *at++;
        number->decimals = (unsigned)digits_at(at);
        number->may_be_grouped =
            number->decimals == 3 && whole_digits && whole_digits <= 3 && *whole != '0';
        at += number->decimals;
    }
    if (at == whole)
        return false;
    if (*at == 'e' || *at == 'E') {
        const char *exponent = at + 1 + (at[1] == '-' || at[1] == '+');

        if (digits_at(exponent))
            at = exponent + digits_at(exponent);
    }
    if (at - start >= (long)sizeof(copy))
        return false;
    *(char *)mempcpy(copy, start, (size_t)(at - start)) = '\0';
    if (number->mark)
        copy[(size_t)(whole - start) + whole_digits] = '.';
    number->value = strtod(copy, NULL);
    *cursor = at;
    return isfinite(number->value);
}
