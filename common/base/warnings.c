#include "common/base/warnings.h"

#include "common/base/array.h"

void warnings_add(struct warnings *warnings, char *text)
{
    if (text && ARRAY_APPEND(warnings->items, warnings->count, text))
        free(text);
}

void warnings_free(struct warnings *warnings)
{
    for (size_t i = 0; i < warnings->count; i++)
        free(warnings->items[i]);
    free(warnings->items);
    *warnings = (struct warnings){ 0 };
}
