#include "daemon/dashboard_options.h"

#include <stdlib.h>

#include "common/console/log.h"

int dashboard_parse_port(const struct cli_option *option, const char *value, void *field)
{
    char *end;
    long port = strtol(value, &end, 10);

    if (end == value || *end || port < 0 || port > UINT16_MAX) {
        log_error("--%s cannot be '%s'; give a number from 0 to 65535", option->name, value);
        return -1;
    }
    *(int *)field = (int)port;
    return 0;
}
