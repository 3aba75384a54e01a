/* Command-line options: one table row drives an option's parsing, default and help. */
#pragma once

#include <errno.h>
#include <stddef.h>
#include <stdio.h>

enum { EXIT_USAGE = 2 };

struct cli_option;

/* Stores `value` in `field`. Returns 0, or -EINVAL after logging why the value is wrong. */
typedef int cli_parser(const struct cli_option *option, const char *value, void *field);

struct cli_option {
    const char *name;     /* without the dashes; NULL ends a table */
    char letter;          /* of the short form, or 0 */
    const char *arg;      /* the value's name in the help; NULL for a switch */
    const char *fallback; /* parsed when the option is absent */
    const char *implied;  /* makes the value optional: this stands in; a number wants a number */
    const char *help;     /* NULL hides the option; may hold line breaks */
    cli_parser *parse;
    size_t offset; /* of the field in the command's configuration */
    /* If not 0, it takes every word up to the next option. The field, of this size, is zeroed
     * first, and the parser called for each word. */
    size_t list_size;
    const char *const *choices; /* for cli_parse_choice, NULL-terminated */
};

struct cli_command {
    const char *name; /* as typed: "carm profile" */
    const char *synopsis;
    const char *description;
    const struct cli_option *options;
    int fewest_operands, most_operands; /* for cli_parse_with_operands */
};

cli_parser cli_parse_switch; /* bool */
cli_parser cli_parse_text;   /* const char *, borrowed from argv */
cli_parser cli_parse_path;   /* as text, but not empty */
cli_parser cli_parse_count;  /* uint32_t, at least 1 */
cli_parser cli_parse_amount; /* double, finite and at least 0 */
cli_parser cli_parse_member; /* uint32_t: sets the bit of the index in `choices` */
cli_parser cli_parse_choice; /* an enum: the index in `choices` */

extern const char *const cli_verbosity_choices[];

/* The --verbose row of a command whose `type` has an `enum log_level verbosity`. */
#define CLI_VERBOSE_OPTION(type)                                                                   \
    {                                                                                              \
        .name = "verbose", .letter = 'v', .arg = "[0-4]", .fallback = "3", .implied = "4",         \
        .help =                                                                                    \
            "0 quiet, 1 errors and warnings, 2 results,\n3 configuration, 4 or no value debug",    \
        .parse = cli_parse_choice, .offset = offsetof(type, verbosity),                            \
        .choices = cli_verbosity_choices                                                           \
    }

/* Fills `config` from argv[1..], up to "--" or the first word that is no option. Returns the index
 * of the first word left over; -ECANCELED if it has shown the help instead; or -EINVAL, which it
 * logs. */
int cli_parse(const struct cli_command *command, int argc, char **argv, void *config);

/* As cli_parse, but options may also follow the other words. Moves those to argv[1..], and returns
 * how many there are. */
int cli_parse_with_operands(const struct cli_command *command, int argc, char **argv, void *config);

/* The exit status for a negative result of those two. */
static inline int cli_exit_status(int result)
{
    return result == -ECANCELED ? 0 : EXIT_USAGE;
}

/* How far `typed` is from `name`: 0 if it abbreviates it, else the number of edits. */
size_t cli_distance(const char *typed, const char *name);

/* A larger distance is no longer a slip of the hand. */
enum { CLI_NEAR_DISTANCE = 2 };
