/* The options of carmd that are the dashboard's. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "common/console/options.h"

enum { PORT_NOT_CHOSEN = -1 };

struct dashboard_options {
    const char *host;
    int port;
    bool debug;
};

cli_parser dashboard_parse_port;

/* Their rows, for a configuration of `type` whose `member` holds them. */
/* clang-format off */
#define DASHBOARD_OPTIONS(type, member) \
    { .name = "gui-host", .arg = "ADDRESS", .fallback = "0.0.0.0", \
      .help = "where the dashboard listens; 127.0.0.1 keeps it to\nthis machine", \
      .parse = cli_parse_path, .offset = offsetof(type, member.host) }, \
    { .name = "gui-port", .arg = "N", \
      .help = "its port, or the next free one; 0 takes any\n" \
              "(default: the last one used, else 8050)", \
      .parse = dashboard_parse_port, .offset = offsetof(type, member.port) }, \
    { .name = "gui-debug", .help = "log each HTTP request", \
      .parse = cli_parse_switch, .offset = offsetof(type, member.debug) }
/* clang-format on */
