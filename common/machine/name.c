#include "common/machine/name.h"

#include <ctype.h>
#include <inttypes.h>
#include <sodium.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>

#include "common/base/array.h"
#include "common/base/text.h"

enum { SHORT_NAME_MAX = 30 };

static void drop_parentheses(const char *text, char *out)
{
    while (*text) {
        const char *close = *text == '(' ? strchr(text, ')') : NULL;

        if (close)
            text = close + 1;
        else
            *out++ = *text++;
    }
    *out = '\0';
}

static const char *skip_vendor(const char *model)
{
    static const char *const vendors[] = { "AMD ", "Intel ", "ARM ", "Ampere Computing " };

    for (size_t i = 0; i < ARRAY_LENGTH(vendors); i++) {
        if (strncasecmp(model, vendors[i], strlen(vendors[i])) == 0)
            return model + strlen(vendors[i]);
    }
    return model;
}

static void shorten_model_name(const struct machine *machine, char out[SHORT_NAME_MAX + 1])
{
    char model[sizeof(machine->model_name)] = "";
    size_t length = 0;

    drop_parentheses(machine->model_name, model);
    char *tail = strcasestr(model, " with ");
    if (tail)
        *tail = '\0';
    for (const char *c = skip_vendor(model); *c && length < SHORT_NAME_MAX; c++) {
        if (isalnum((unsigned char)*c))
            out[length++] = *c;
        else if ((isspace((unsigned char)*c) || *c == '-') && length && out[length - 1] != '-')
            out[length++] = '-';
    }
    if (length && out[length - 1] == '-')
        length--;
    out[length] = '\0';
    if (!length)
        text_copy(out, SHORT_NAME_MAX + 1, "unknown");
}

void machine_name_derive(const struct machine *machine, struct machine_name *name)
{
    unsigned char digest[crypto_hash_sha256_BYTES];
    char short_name[SHORT_NAME_MAX + 1];
    char *input = name->hash_input;

    snprintf(input, sizeof(name->hash_input), "arch=%s;vendor=%s;levels=", machine->arch,
             machine->vendor);
    for (size_t i = 0; i < machine->level_count; i++) {
        const struct memory_level *level = &machine->levels[i];
        size_t used = strlen(input);

        snprintf(input + used, sizeof(name->hash_input) - used,
                 "%s%s:%" PRIu64 ":%" PRIu32 ":%" PRIu32, i ? "|" : "", level->name,
                 level->size_bytes, level->instances, level->sharing_threads);
    }
    crypto_hash_sha256(digest, (const unsigned char *)input, strlen(input));
    sodium_bin2hex(name->hash, sizeof(name->hash), digest, sizeof(name->hash) / 2);
    shorten_model_name(machine, short_name);
    snprintf(name->folder, sizeof(name->folder), "%s_%s", short_name, name->hash);
}
