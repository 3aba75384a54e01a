#include "daemon/collector/symbols/demangle.h"

#include "common/base/array.h"
#include "common/base/text.h"

/* NOLINTNEXTLINE(bugprone-reserved-identifier): the C++ ABI names it. */
char *__cxa_demangle(const char *symbol, char *buffer, size_t *size, int *status);

static void drop_suffixes_of_copies(char *symbol)
{
    static const char *const suffixes[] = { ".cold",  ".isra.",     ".constprop.", ".part.",
                                            ".llvm.", ".lto_priv.", ".localalias", "@" };

    for (size_t i = 0; i < ARRAY_LENGTH(suffixes); i++) {
        char *found = strstr(symbol + 1, suffixes[i]);

        if (found)
            *found = '\0';
    }
}

char *demangle(const char *symbol)
{
    char *bare = strdup(symbol), *name = NULL;
    int status;

    if (!bare || !*bare)
        return bare;
    drop_suffixes_of_copies(bare);
    const char *in_module = strstr(bare, "_MOD_");
    if (text_starts_with(bare, "_Z"))
        name = __cxa_demangle(bare, NULL, NULL, &status);
    else if (text_starts_with(bare, "__") && in_module && in_module > bare + 2)
        name = text_format("%.*s::%s", (int)(in_module - bare - 2), bare + 2,
                           in_module + strlen("_MOD_"));
    if (!name)
        return bare;
    free(bare);
    return name;
}
