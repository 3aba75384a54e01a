#include "common/paraver/options.h"

int prv_parse_only_member(const struct cli_option *option, const char *value, void *field)
{
    *(uint32_t *)field = 0;
    return cli_parse_member(option, value, field);
}
