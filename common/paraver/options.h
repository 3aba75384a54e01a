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
      .help = "the traced program's instruction sets. They choose the\n" \
"roof, and give the width of an access where no counter\n" \
"does", \
      .parse = cli_parse_isa_member, .list_size = sizeof(uint32_t), .choices = isa_names, \
      .offset = offsetof(type, member.isas) }, \
    { .name = "data-type", .arg = "TYPE", .help = "the traced program's data type, for the same uses", \
      .parse = prv_parse_only_member, .choices = data_type_names, \
      .offset = offsetof(type, member.data_types) }
/* clang-format on */
/* NOLINTEND(bugprone-macro-parentheses) */
