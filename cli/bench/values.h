/* Parsers for the option values of `carm benchmark`, with the type of the field that each fills. */
#pragma once

#include "common/console/options.h"

cli_parser parse_thread_count;  /* struct number_list, without repeats */
cli_parser parse_listed_choice; /* struct number_list of indexes in `choices` */
cli_parser parse_listed_size;   /* struct number_list; "auto" is 0 */
cli_parser parse_pattern;       /* struct pattern_list, without repeats */
cli_parser parse_intensity;     /* struct range */
cli_parser parse_interleaving;  /* struct interleaving */
cli_parser parse_size;          /* uint64_t bytes */
cli_parser parse_seconds;       /* double */
cli_parser parse_frequency;     /* double hertz */
cli_parser parse_vector_bytes;  /* uint32_t */
cli_parser parse_grouping;      /* uint32_t */
cli_parser parse_simulator;     /* const char * */
cli_parser parse_folder_name;   /* const char * */
