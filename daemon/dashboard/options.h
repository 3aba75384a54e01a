/* The options of carmd that are the dashboard's. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "common/paraver/options.h"
#include "daemon/dashboard/api/served_trace.h"

enum { PORT_NOT_CHOSEN = -1 };

struct dashboard_options {
    const char *host;
    int port;
    bool debug, shares_source;
    const char *certificate_path, *key_path; /* NULL without TLS; the first may hold both */
    struct paraver_options paraver;
};

/* Returns 0, or -EINVAL if an option needs another, and logs. */
int dashboard_options_check(const struct dashboard_options *options);

cli_parser dashboard_parse_port;

/* Their rows, for a configuration of `type` whose `member` holds them. */
/* NOLINTBEGIN(bugprone-macro-parentheses): offsetof takes no member in parentheses. */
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
      .parse = cli_parse_switch, .offset = offsetof(type, member.debug) }, \
    { .name = "gui-share-source", \
      .help = "show the profiled programs' source to read-only\nlinks too", \
      .parse = cli_parse_switch, .offset = offsetof(type, member.shares_source) }, \
    { .name = "gui-tls-cert", .arg = "FILE", \
      .help = "serve HTTPS with this PEM certificate, or chain", \
      .parse = cli_parse_path, .offset = offsetof(type, member.certificate_path) }, \
    { .name = "gui-tls-key", .arg = "FILE", \
      .help = "its private key (default: in the same file)", \
      .parse = cli_parse_path, .offset = offsetof(type, member.key_path) }, \
    { .name = "paraver-trace", .arg = "FILE", \
      .help = "plot the bursts of this .prv or .prv.gz trace", \
      .parse = cli_parse_path, .offset = offsetof(type, member.paraver.trace_path) }, \
    { .name = "paraver-window-csv", .arg = "FILE", \
      .help = "a window of the trace that Paraver saved; it colours\nthe bursts", \
      .parse = cli_parse_path, .offset = offsetof(type, member.paraver.window_path) }, \
    { .name = "paraver-use-semantic-window", \
      .help = "start with the window's times, and only the\nbursts that it paints", \
      .parse = cli_parse_switch, \
      .offset = offsetof(type, member.paraver.uses_semantic_window) }, \
    PRV_DECLARED_OPTIONS(type, member.paraver.declared)
/* clang-format on */
/* NOLINTEND(bugprone-macro-parentheses) */
