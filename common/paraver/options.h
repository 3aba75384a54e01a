/* The options that say what a trace's counters cannot. */
#pragma once

#include "common/counters/request.h"
#include "common/measurement/isa.h"

/* As cli_parse_member, but a repeat replaces the earlier value. */
cli_parser prv_parse_only_member;

/* Their rows, for a configuration of `type` whose `member` is a struct counter_request. */
/* NOLINTBEGIN(bugprone-macro-parentheses): offsetof takes no member in parentheses. */
/* clang-format off */
#define PRV_DECLARED_OPTIONS(type, member) \
    { .name = "isa", .arg = "ISA...", \
      .help = "the traced program's instruction sets: they pick the\n" \
              "roof, and size accesses that have no counted width", \
      .parse = cli_parse_isa_member, .list_size = sizeof(uint32_t), .choices = isa_names, \
      .offset = offsetof(type, member.isas) }, \
    { .name = "data-type", .arg = "TYPE", .help = "its data type, likewise", \
      .parse = prv_parse_only_member, .choices = data_type_names, \
      .offset = offsetof(type, member.data_types) }
/* clang-format on */
/* NOLINTEND(bugprone-macro-parentheses) */
