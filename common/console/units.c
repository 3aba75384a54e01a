#include "common/console/units.h"

#include <ctype.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

/* Reads a number and a prefix. Returns what follows them, or NULL. */
static const char *read_prefixed(const char *text, double base, double *number)
{
    static const char prefixes[] = "kmgt";
    char *rest;

    if (!isdigit((unsigned char)*text) && *text != '.')
        return NULL;
    *number = strtod(text, &rest);
    if (rest == text)
        return NULL;
    rest += strspn(rest, " ");
    const char *prefix = *rest ? strchr(prefixes, tolower((unsigned char)*rest)) : NULL;
    if (!prefix)
        return rest;
    *number *= pow(base, (double)(prefix - prefixes + 1));
    return rest + 1;
}

bool size_parse(const char *text, uint64_t *bytes)
{
    double number;
    const char *unit = read_prefixed(text, 1024, &number);

    if (!unit || !(number < 0x1p50) || (number > 0 && number < 1))
        return false;
    *bytes = (uint64_t)number;
    return !*unit || !strcasecmp(unit, "b") || !strcasecmp(unit, "i") || !strcasecmp(unit, "ib");
}

bool frequency_parse(const char *text, double *hertz)
{
    const char *unit = read_prefixed(text, 1000, hertz);

    /* The bounds catch a forgotten unit. */
    return unit && (!*unit || !strcasecmp(unit, "hz")) && *hertz >= 1e6 && *hertz <= 1e11;
}

struct size_text size_format(uint64_t bytes)
{
    static const char *const units[] = { "B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB" };
    double number = (double)bytes;
    struct size_text size;
    size_t unit = 0;

    for (; number >= 1024; unit++)
        number /= 1024;
    snprintf(size.text, sizeof(size.text), "%.*g %s", number < 999.5 ? 3 : 4, number, units[unit]);
    return size;
}
