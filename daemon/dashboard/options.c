#include "daemon/dashboard/options.h"

#include <errno.h>
#include <stdlib.h>

#include "common/console/log.h"

int dashboard_parse_port(const struct cli_option *option, const char *value, void *field)
{
    char *end;
    long port = strtol(value, &end, 10);

    if (end == value || *end || port < 0 || port > UINT16_MAX) {
        log_error("--%s cannot be '%s'; give a number from 0 to 65535", option->name, value);
        return -EINVAL;
    }
    *(int *)field = (int)port;
    return 0;
}

int dashboard_options_check(const struct dashboard_options *options)
{
    const struct paraver_options *paraver = &options->paraver;

    if (options->key_path && !options->certificate_path)
        log_error("--gui-tls-key needs a certificate; name it with --gui-tls-cert");
    else if (paraver->uses_semantic_window && !paraver->window_path)
        log_error("--paraver-use-semantic-window needs a window; name it with "
                  "--paraver-window-csv");
    else if (!paraver->trace_path && paraver->window_path)
        log_error("--paraver-window-csv needs a trace; name it with --paraver-trace");
    else if (!paraver->trace_path && (paraver->declared.isas || paraver->declared.data_types))
        log_error("--isa and --data-type describe a trace; name it with --paraver-trace");
    else
        return 0;
    return -EINVAL;
}
