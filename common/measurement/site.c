#include "common/measurement/site.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "common/base/array.h"
#include "common/base/text.h"

size_t site_format(const struct site *site, char name[REGION_NAME_MAX + 1])
{
    int length = snprintf(name, REGION_NAME_MAX + 1, "%" PRIx32 " %" PRIx32 " %" PRIx64 " %s",
                          site->function, site->loop, site->build_id, site->path);

    return MIN((size_t)length, REGION_NAME_MAX);
}

bool site_parse(const char *name, struct site *site)
{
    uint64_t numbers[3];

    for (size_t i = 0; i < 3; i++) {
        char *end;

        numbers[i] = strtoull(name, &end, 16);
        if (end == name || *end != ' ')
            return false;
        name = end + 1;
    }
    *site = (struct site){ name, numbers[2], (uint32_t)numbers[0], (uint32_t)numbers[1] };
    return true;
}

int code_place_copy(const struct code_place *place, struct code_place *copy)
{
    *copy = (struct code_place){
        .function = text_as_utf8(place->function ?: ""),
        .module = text_as_utf8(place->module ?: ""),
        .source = text_as_utf8(place->source ?: ""),
        .loop = text_as_utf8(place->loop ?: ""),
        .inlined = text_as_utf8(place->inlined ?: ""),
    };
    if (copy->function && copy->module && copy->source && copy->loop && copy->inlined)
        return 0;
    code_place_free(copy);
    return -ENOMEM;
}

void code_place_free(struct code_place *place)
{
    free(place->function);
    free(place->module);
    free(place->source);
    free(place->loop);
    free(place->inlined);
    *place = (struct code_place){ 0 };
}

bool code_place_is_in(const struct code_place *place, const struct code_place *function)
{
    return place->function && strcmp(place->function, function->function) == 0 &&
           strcmp(place->module, function->module) == 0;
}

bool path_is_framework_header(const char *path)
{
    return text_starts_with(text_base_name(path), "Kokkos_") || strstr(path, "/oneapi/tbb/") ||
           strstr(path, "/include/tbb/") || strstr(path, "/include/RAJA/");
}

bool path_is_system_header(const char *path)
{
    return text_starts_with(path, "/usr/include/") || text_starts_with(path, "/usr/lib") ||
           strstr(path, "/include/c++/") || path_is_framework_header(path);
}

bool path_is_c_library(const char *path)
{
    static const char *const names[] = { "libc.so",    "libc-2.",  "libm.so", "libm-2.",
                                         "libmvec.so", "ld-linux", "ld-2.",   "libpthread" };

    if (!text_starts_with(path, "/usr/lib") && !text_starts_with(path, "/lib"))
        return false;
    for (size_t i = 0; i < ARRAY_LENGTH(names); i++) {
        if (text_starts_with(text_base_name(path), names[i]))
            return true;
    }
    return false;
}
