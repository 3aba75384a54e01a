#include "daemon/collector/symbols/generated_names.h"

#include <ctype.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

#include "common/base/text.h"

/* Numba mangles as C++ does, with tags that hold its options. Only the nested name is kept, so the
 * real demangler, which is not safe on any input, is not needed. Returns whether it is such a name.
 */
static bool copy_nested_name(const char *symbol, char *name)
{
    char *end = name;

    if (!text_starts_with(symbol, "_ZN"))
        return false;
    for (symbol += strlen("_ZN"); *symbol != 'E';) {
        bool is_tag = *symbol == 'B';
        char *part;

        if (!isdigit((unsigned char)symbol[is_tag]))
            return false;
        size_t length = strtoul(symbol + is_tag, &part, 10);
        if (length > strlen(part))
            return false;
        if (!is_tag && end > name)
            *end++ = '.';
        if (!is_tag)
            end = mempcpy(end, part, length);
        symbol = part + length;
    }
    *end = '\0';
    return end > name;
}

char *generated_name(const char *symbol)
{
    char *name = strdup(*symbol ? symbol : "(generated code)");

    if (!name || !*symbol || copy_nested_name(symbol, name))
        return name;
    free(name);
    return strdup(symbol);
}
