#include "cli/bench/values.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "cli/bench/plan/config.h"
#include "cli/bench/process/runner.h"
#include "common/base/arguments.h"
#include "common/console/units.h"
#include "common/files/folder.h"

/* Leaves room in a file name for what follows the machine's. */
enum { NAME_LENGTH_MAX = 200 };

static int refuse(const struct cli_option *option, const char *value, const char *wanted)
{
    log_error("--%s cannot be '%s'; give %s", option->name, value, wanted);
    return -EINVAL;
}

static int refuse_length(const struct cli_option *option)
{
    log_error("--%s takes at most %d values", option->name, LIST_MAX);
    return -EINVAL;
}

static int append(const struct cli_option *option, struct number_list *list, uint64_t number)
{
    if (list->count == LIST_MAX)
        return refuse_length(option);
    list->items[list->count++] = number;
    return 0;
}

static bool read_real(const char *value, double least, double most, double *number)
{
    char *end;

    *number = strtod(value, &end);
    return end != value && !*end && *number >= least && *number <= most;
}

int parse_thread_count(const struct cli_option *option, const char *value, void *field)
{
    struct number_list *list = field;
    uint32_t count;

    if (cli_parse_count(option, value, &count))
        return -EINVAL;
    for (size_t i = 0; i < list->count; i++) {
        if (list->items[i] == count)
            return 0;
    }
    return append(option, list, count);
}

int parse_listed_choice(const struct cli_option *option, const char *value, void *field)
{
    unsigned index;
    int result = cli_parse_choice(option, value, &index);

    if (result)
        return result;
    return append(option, field, index);
}

int parse_listed_size(const struct cli_option *option, const char *value, void *field)
{
    uint64_t bytes = 0;

    if (strcmp(value, "auto") != 0 && (!size_parse(value, &bytes) || bytes == 0))
        return refuse(option, value, "a size such as 16KiB or 2MiB, or auto");
    return append(option, field, bytes);
}

int parse_pattern(const struct cli_option *option, const char *value, void *field)
{
    struct pattern_list *list = field;
    struct access_pattern pattern = { 0 };

    if (!access_pattern_parse(value, &pattern))
        return refuse(option, value, "LOADS:STORES such as 2:1 or 1:0, each at most 64");
    for (size_t i = 0; i < list->count; i++) {
        if (access_pattern_equal(list->items[i], pattern))
            return 0;
    }
    if (list->count == LIST_MAX)
        return refuse_length(option);
    list->items[list->count++] = pattern;
    return 0;
}

int parse_intensity(const struct cli_option *option, const char *value, void *field)
{
    struct range *range = field;

    if (range->count == 2 || !read_real(value, 0.001, 1024, &range->ends[range->count++]))
        return refuse(option, value, "MIN and MAX, each from 0.001 to 1024");
    return 0;
}

int parse_interleaving(const struct cli_option *option, const char *value, void *field)
{
    struct access_pattern ratio;

    if (!strchr(value, ':') || !access_pattern_parse(value, &ratio) || !ratio.loads ||
        !ratio.stores)
        return refuse(option, value, "ARITHMETIC:MEMORY such as 2:3, each from 1 to 64");
    *(struct interleaving *)field = (struct interleaving){ ratio.loads, ratio.stores };
    return 0;
}

int parse_size(const struct cli_option *option, const char *value, void *field)
{
    return size_parse(value, field) ? 0 : refuse(option, value, "a size such as 16KiB or 2MiB");
}

int parse_seconds(const struct cli_option *option, const char *value, void *field)
{
    return read_real(value, 1e-6, 1e6, field) ? 0 : refuse(option, value, "seconds, above 0");
}

int parse_frequency(const struct cli_option *option, const char *value, void *field)
{
    return frequency_parse(value, field) ? 0
                                         : refuse(option, value, "a clock such as 2GHz or 3200MHz");
}

static int parse_power_of_two(const struct cli_option *option, const char *value, uint32_t *number,
                              uint32_t least, uint32_t most)
{
    if (cli_parse_count(option, value, number))
        return -EINVAL;
    if (*number >= least && *number <= most && !(*number & (*number - 1)))
        return 0;
    log_error("--%s cannot be '%s'; give a power of two from %u to %u", option->name, value, least,
              most);
    return -EINVAL;
}

int parse_vector_bytes(const struct cli_option *option, const char *value, void *field)
{
    return parse_power_of_two(option, value, field, 8, 8192);
}

int parse_grouping(const struct cli_option *option, const char *value, void *field)
{
    return parse_power_of_two(option, value, field, 1, 8);
}

int parse_simulator(const struct cli_option *option, const char *value, void *field)
{
    struct arguments arguments = { 0 };
    bool is_valid = arguments_split(&arguments, value) == 0 && strstr(value, BINARY_PLACEHOLDER);

    arguments_clear(&arguments);
    if (!is_valid)
        return refuse(option, value,
                      "a command with " BINARY_PLACEHOLDER " in it, and its quotes closed");
    return cli_parse_text(option, value, field);
}

int parse_folder_name(const struct cli_option *option, const char *value, void *field)
{
    if (!results_name_is_safe(value) || strlen(value) > NAME_LENGTH_MAX)
        return refuse(option, value, "a folder's name: 1 to 200 bytes without a slash");
    return cli_parse_text(option, value, field);
}
