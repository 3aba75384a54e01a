#include "common/console/options.h"

#include <ctype.h>
#include <errno.h>
#include <math.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "common/base/text.h"
#include "common/console/log.h"

enum { HELP_COLUMN = 26, HELP_WIDTH = 80, LONGEST_NAME = 63 };

const char *const cli_verbosity_choices[] = { "0", "1", "2", "3", "4", NULL };

static bool is_number(const char *word)
{
    return *word && !word[strspn(word, "0123456789")];
}

int cli_parse_switch(const struct cli_option *option, const char *value, void *field)
{
    if (value) {
        log_error("--%s takes no value", option->name);
        return -EINVAL;
    }
    *(bool *)field = true;
    return 0;
}

int cli_parse_text(const struct cli_option *option, const char *value, void *field)
{
    (void)option;
    *(const char **)field = value;
    return 0;
}

int cli_parse_path(const struct cli_option *option, const char *value, void *field)
{
    if (!*value) {
        log_error("--%s is empty", option->name);
        return -EINVAL;
    }
    return cli_parse_text(option, value, field);
}

int cli_parse_choice(const struct cli_option *option, const char *value, void *field)
{
    for (unsigned i = 0; option->choices[i]; i++) {
        if (strcmp(value, option->choices[i]) == 0) {
            *(unsigned *)field = i;
            return 0;
        }
    }
    char *choices = text_join(option->choices, ", ");
    log_error("--%s cannot be '%s'; choose from %s", option->name, value, choices ? choices : "");
    free(choices);
    return -EINVAL;
}

int cli_parse_member(const struct cli_option *option, const char *value, void *field)
{
    unsigned index;

    if (cli_parse_choice(option, value, &index))
        return -EINVAL;
    *(uint32_t *)field |= 1U << index;
    return 0;
}

int cli_parse_count(const struct cli_option *option, const char *value, void *field)
{
    unsigned long long count = is_number(value) ? strtoull(value, NULL, 10) : 0;

    if (count < 1 || count > INT32_MAX) {
        log_error("--%s cannot be '%s'; give a whole number from 1", option->name, value);
        return -EINVAL;
    }
    *(uint32_t *)field = (uint32_t)count;
    return 0;
}

int cli_parse_amount(const struct cli_option *option, const char *value, void *field)
{
    char *end;
    double amount = strtod(value, &end);

    if (end == value || *end || !isfinite(amount) || amount < 0) {
        log_error("--%s cannot be '%s'; give a number from 0, such as 2.5, without a unit",
                  option->name, value);
        return -EINVAL;
    }
    *(double *)field = amount;
    return 0;
}

size_t cli_distance(const char *typed, const char *name)
{
    size_t length = strnlen(name, LONGEST_NAME);
    size_t edits[LONGEST_NAME + 1];

    if (*typed && text_starts_with(name, typed))
        return 0;
    for (size_t j = 0; j <= length; j++)
        edits[j] = j;
    for (size_t i = 0; typed[i]; i++) {
        size_t diagonal = edits[0]++;

        for (size_t j = 1; j <= length; j++) {
            size_t replaced = diagonal + (typed[i] != name[j - 1]);

            diagonal = edits[j];
            edits[j] = MIN(replaced, MIN(edits[j], edits[j - 1]) + 1);
        }
    }
    return edits[length];
}

static void print_option_help(const struct cli_option *option)
{
    int width = option->letter ? printf("  -%c, --%s", option->letter, option->name)
                               : printf("  --%s", option->name);

    if (option->arg)
        width += printf(" %s", option->arg);
    width += printf("%*s", MAX(HELP_COLUMN - width, 1), "");
    for (const char *c = option->help; *c; c++) {
        putchar(*c);
        width++;
        if (*c == '\n')
            width = printf("%*s", HELP_COLUMN, "");
    }
    if (option->fallback) {
        if (width + strlen(" (default: )") + strlen(option->fallback) > HELP_WIDTH)
            printf("\n%*s", HELP_COLUMN - 1, "");
        printf(" (default: %s)", option->fallback);
    }
    putchar('\n');
}

static void print_help(const struct cli_command *command)
{
    printf("Usage: %s %s\n\n%s\n\nOptions:\n", command->name, command->synopsis,
           command->description);
    for (const struct cli_option *option = command->options; option->name; option++) {
        if (option->help)
            print_option_help(option);
    }
    print_option_help(
        &(struct cli_option){ .name = "help", .letter = 'h', .help = "show this help" });
}

/* For the shells' completion, in scripts/packaging. A line has an option's name, its letter, its
 * value's name, its choices and its help. No field is empty, since `read` would merge two tabs. */
static void list_options(const struct cli_command *command)
{
    for (const struct cli_option *option = command->options; option->name; option++) {
        if (!option->help)
            continue;
        char *choices = option->choices ? text_join(option->choices, " ") : NULL;
        printf("%s\t%c\t%s\t%s\t", option->name, option->letter ?: '-', option->arg ?: "-",
               choices ?: "-");
        for (const char *c = option->help; *c; c++)
            putchar(*c == '\n' ? ' ' : *c);
        putchar('\n');
        free(choices);
    }
}

static void report_unknown(const struct cli_command *command, const char *word, const char *name)
{
    const char *likely = "help";

    for (const struct cli_option *option = command->options; option->name; option++) {
        if (option->help && cli_distance(name, option->name) < cli_distance(name, likely))
            likely = option->name;
    }
    if (cli_distance(name, likely) <= CLI_NEAR_DISTANCE)
        log_error("unknown option '%s'; did you mean --%s?", word, likely);
    else
        log_error("unknown option '%s'", word);
}

/* Finds the option that `word` names, and the value that is joined to it, if any. */
static const struct cli_option *find_option(const struct cli_command *command, const char *word,
                                            const char **value)
{
    bool is_long = word[1] == '-';
    const char *start = word + (is_long ? 2 : 1);
    size_t length = strcspn(start, "=");
    char name[LONGEST_NAME + 1];

    text_copy(name, MIN(length + 1, sizeof(name)), start);
    *value = start[length] ? start + length + 1 : NULL;
    for (const struct cli_option *option = command->options; option->name; option++) {
        if (is_long ? strcmp(name, option->name) == 0 : length == 1 && *start == option->letter)
            return option;
        if (!is_long && *start == option->letter && isdigit((unsigned char)start[1])) {
            *value = start + 1;
            return option;
        }
    }
    report_unknown(command, word, name);
    return NULL;
}

static bool is_value_of(const struct cli_option *option, const char *word)
{
    if (!word || !option->arg)
        return false;
    if (option->implied)
        return is_number(option->implied) ? is_number(word) : *word != '-';
    return !text_starts_with(word, option->list_size ? "-" : "--");
}

/* Returns the number of words that the option at words[0] took, or -EINVAL. */
static int parse_option(const struct cli_command *command, char **words, void *config)
{
    const char *value;
    const struct cli_option *option = find_option(command, words[0], &value);
    int taken = 1;

    if (!option)
        return -EINVAL;
    void *field = (char *)config + option->offset;
    bool takes_more = option->list_size && !value;
    if (!value)
        value = is_value_of(option, words[taken]) ? words[taken++] : option->implied;
    if (option->arg && !value) {
        log_error("--%s needs a value: --%s %s", option->name, option->name, option->arg);
        return -EINVAL;
    }
    memset(field, 0, option->list_size);
    int result = option->parse(option, value, field);
    while (result == 0 && takes_more && is_value_of(option, words[taken]))
        result = option->parse(option, words[taken++], field);
    return result ? -EINVAL : taken;
}

static void apply_fallbacks(const struct cli_command *command, void *config)
{
    for (const struct cli_option *option = command->options; option->name; option++) {
        if (option->fallback)
            option->parse(option, option->fallback, (char *)config + option->offset);
    }
}

/* As cli_parse, but from argv[next] on, and it stops at "--" instead of after it. */
static int parse_options(const struct cli_command *command, int next, char **argv, void *config)
{
    while (argv[next] && argv[next][0] == '-' && argv[next][1] && strcmp(argv[next], "--") != 0) {
        if (strcmp(argv[next], "--help") == 0 || strcmp(argv[next], "-h") == 0) {
            print_help(command);
            return -ECANCELED;
        }
        if (strcmp(argv[next], "--list-options") == 0) {
            list_options(command);
            return -ECANCELED;
        }
        int taken = parse_option(command, argv + next, config);
        if (taken < 0) {
            log_hint("'%s --help' lists the options", command->name);
            return -EINVAL;
        }
        next += taken;
    }
    return next;
}

int cli_parse(const struct cli_command *command, int argc, char **argv, void *config)
{
    apply_fallbacks(command, config);
    int next = parse_options(command, 1, argv, config);
    return next > 0 && next < argc && strcmp(argv[next], "--") == 0 ? next + 1 : next;
}

int cli_parse_with_operands(const struct cli_command *command, int argc, char **argv, void *config)
{
    bool options_ended = false;
    int count = 0;

    apply_fallbacks(command, config);
    for (int next = 1; next < argc; next++) {
        if (!options_ended)
            next = parse_options(command, next, argv, config);
        if (next < 0)
            return next;
        if (next >= argc)
            break;
        if (!options_ended && strcmp(argv[next], "--") == 0)
            options_ended = true;
        else
            argv[++count] = argv[next];
    }
    if (count >= command->fewest_operands && count <= command->most_operands)
        return count;
    if (count > command->most_operands)
        log_error("'%s' is one word too many", argv[command->most_operands + 1]);
    else
        log_error("%s needs more arguments", command->name);
    log_hint("usage: %s %s", command->name, command->synopsis);
    return -EINVAL;
}
