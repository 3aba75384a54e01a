#include "common/points/names.h"

#include <ctype.h>
#include <stdio.h>
#include <sys/param.h>

#include "common/base/array.h"
#include "common/base/text.h"
#include "common/points/aggregate.h"
#include "common/points/code_points.h"

#define ANONYMOUS_SCOPE "(anonymous namespace)::"

/* A longer name is not shown whole, if some of its words tell it from the others. */
enum { SCOPES_KEPT = 2, WHOLE_NAME_MAX = 40, ALIKE_MAX = 256 };

static const char *name_in(const char *label, const char *app_name)
{
    size_t length = strlen(app_name);

    if (strcmp(label, length ? app_name : aggregation_names[AGGREGATE_GLOBAL]) == 0)
        return WHOLE_RUN_NAME;
    if (length && text_starts_with(label, app_name) && label[length] == '_')
        return label + length + 1;
    return label;
}

/* The length of what starts `text` and has brackets that open or close nothing; else 0. */
static size_t operator_length(const char *text)
{
    static const char *const operators[] = { "()", "[]", "->*", "->", "<=>", "<<=", ">>=",
                                             "<<", ">>", "<=",  ">=", "<",   ">" };

    if (text_starts_with(text, "->"))
        return strlen("->");
    if (!text_starts_with(text, "operator"))
        return 0;
    size_t length = strlen("operator");
    for (size_t i = 0; i < ARRAY_LENGTH(operators); i++) {
        if (text_starts_with(text + length, operators[i]))
            return length + strlen(operators[i]);
    }
    return 0;
}

/* The length of what starts `text` and tells a reader nothing; else 0. */
static size_t noise_length(const char *text)
{
    static const char *const qualifiers[] = { " const", " volatile", " &&", " &" };

    if (text_starts_with(text, ANONYMOUS_SCOPE))
        return strlen(ANONYMOUS_SCOPE);
    for (size_t i = 0; i < ARRAY_LENGTH(qualifiers); i++) {
        size_t length = strlen(qualifiers[i]);

        if (text_starts_with(text, qualifiers[i]) && strchr(" :", text[length]))
            return length;
    }
    if (text_starts_with(text, "[abi:") && strchr(text, ']'))
        return strcspn(text, "]") + 1;
    return 0;
}

/* Writes the signature without parameters, and with "<…>" for template arguments. Returns whether
 * its brackets pair up. */
static bool print_without_arguments(FILE *file, const char *text, const char *end)
{
    int depth = 0;

    while (text < end) {
        size_t noise = noise_length(text), length = operator_length(text);

        if (noise) {
            text += noise;
        } else if (length) {
            fwrite(text, 1, depth ? 0 : length, file);
            text += length;
        } else {
            if (*text == '<' && depth == 0)
                fputs("<…>", file);
            if (*text == '<' || *text == '(')
                depth++;
            else if (*text == '>' || *text == ')')
                depth--;
            else if (depth == 0)
                fputc(*text, file);
            text++;
        }
    }
    return depth == 0;
}

/* Where the name of an operator starts, in which spaces and colons separate nothing; else the end.
 */
static const char *start_of_operator(const char *bare)
{
    const char *at = strstr(bare, "operator");

    while (at && (isalnum((unsigned char)at[strlen("operator")]) || at[strlen("operator")] == '_'))
        at = strstr(at + 1, "operator");
    return at ?: bare + strlen(bare);
}

/* Past the return type and the outer scopes of a signature without arguments. */
static const char *last_scopes(const char *bare)
{
    const char *end = start_of_operator(bare);
    int scopes = 1;

    for (const char *at = end; at > bare; at--) {
        if (at[-1] == ' ' && *at)
            return at;
        if (at - bare >= 2 && at[-1] == ':' && at[-2] == ':' && scopes++ == SCOPES_KEPT)
            return at;
    }
    return bare;
}

static char *shorten_signature(const char *function)
{
    /* A suffix such as "[clone ._omp_fn.0]" names an outlined part, and stays. */
    const char *suffix = strstr(function, " [clone ") ?: function + strlen(function);
    char *bare = NULL, *result = NULL;
    size_t length = 0;
    FILE *file = open_memstream(&bare, &length);

    if (!file)
        return NULL;
    bool is_signature = print_without_arguments(file, function, suffix);
    if (fclose(file) == 0) {
        /* Nothing is left of "(MPI and OpenMP libraries)". */
        bool has_lost_arguments = length && strncmp(bare, function, length + 1) != 0;

        if (is_signature && has_lost_arguments)
            result = text_format("%s%s", last_scopes(bare), suffix);
        else
            result = strdup(function);
    }
    free(bare);
    return result;
}

static bool is_from_framework(const char *name)
{
    static const char *const scopes[] = { "tbb::", "Kokkos::", "RAJA::" };

    for (size_t i = 0; i < ARRAY_LENGTH(scopes); i++) {
        if (memmem(name, strcspn(name, "<({"), scopes[i], strlen(scopes[i])))
            return true;
    }
    return false;
}

/* Where the template argument starts that goes on at `end`. */
static const char *start_of_argument(const char *function, const char *end)
{
    for (int depth = 0; end > function; end--) {
        if (depth == 0 && strchr("<(,", end[-1]))
            break;
        depth += (end[-1] == '>' || end[-1] == ')') - (end[-1] == '<' || end[-1] == '(');
    }
    return end + strspn(end, " ");
}

/* A framework inlines the user's lambda into a function of its own, whose name says nothing to the
 * user. That becomes "main::lambda#2". */
static char *shorten_function(const char *function)
{
    const char *lambda = strstr(function, "::{lambda(");
    const char *number = lambda ? strstr(lambda, ")#") : NULL;

    if (!number || !is_from_framework(function))
        return shorten_signature(function);
    const char *start = start_of_argument(function, lambda);
    if (is_from_framework(start))
        return shorten_signature(function);
    char *owner = strndup(start, (size_t)(lambda - start));
    char *shortened = owner ? shorten_signature(owner) : NULL, *name = NULL;
    if (shortened)
        name = text_format("%s::lambda#%ld", shortened, strtol(number + 2, NULL, 10));
    free(owner);
    free(shortened);
    return name;
}

char *function_short_name(const char *function, const char *source)
{
    static const char *const outlined_marks[] = { " [clone ._omp_fn.", "._omp_fn." };
    const char *outlined = NULL;

    for (size_t i = 0; i < ARRAY_LENGTH(outlined_marks) && !outlined; i++)
        outlined = strstr(function, outlined_marks[i]);
    char *whole = strndup(function, outlined ? (size_t)(outlined - function) : strlen(function));
    char *name = whole ? shorten_function(whole) : NULL;
    free(whole);
    if (!name || !outlined)
        return name;
    char *parallel = *source
                         ? text_format("%s (parallel at %s)", name, text_base_name(source))
                         : text_format("%s (parallel %ld)", name,
                                       strtol(strstr(outlined, "_fn.") + strlen("_fn."), NULL, 10));
    free(name);
    return parallel;
}

/* What follows the function and the loop in a point's name: that tells twins apart. */
static const char *name_suffix(const struct point *point)
{
    const char *parts[] = { point->place.function, *point->place.loop ? LOOP_INFIX : "",
                            text_base_name(point->place.loop) };
    const char *rest = point->name;

    for (size_t i = 0; i < ARRAY_LENGTH(parts); i++) {
        if (!text_starts_with(rest, parts[i]))
            return "";
        rest += strlen(parts[i]);
    }
    return rest;
}

static int set_short_name(struct point *point, const char *function)
{
    char *name = function ? text_format("%s%s", function, name_suffix(point)) : NULL;

    free(point->short_name);
    point->short_name = name;
    return name ? 0 : -ENOMEM;
}

static int compare_short_names(const void *left, const void *right)
{
    const struct point *a = *(struct point *const *)left, *b = *(struct point *const *)right;

    return strcmp(a->short_name, b->short_name);
}

static bool is_in_word(char character)
{
    return isalnum((unsigned char)character) || character == '_';
}

/* Where the word starts in which two texts first differ, or else the signs that do. */
static size_t first_differing_word(const char *a, const char *b)
{
    size_t at = 0;

    while (a[at] && a[at] == b[at])
        at++;
    bool is_word = is_in_word(a[at]) || is_in_word(b[at]);
    while (is_word && at > 0 && is_in_word(a[at - 1]))
        at--;
    return at;
}

/* Prints the words in which the function first differs from each of the others, from left to right.
 * Returns false if it differs from one in something that is no word. */
static bool print_telling_words(FILE *file, const char *function, struct point *const *alike,
                                size_t count)
{
    for (size_t from = 0;;) {
        size_t at = SIZE_MAX, length = 0;

        for (size_t i = 0; i < count; i++) {
            size_t differing = first_differing_word(function, alike[i]->place.function);

            if (differing >= from && strcmp(function, alike[i]->place.function) != 0)
                at = MIN(at, differing);
        }
        if (at == SIZE_MAX)
            return true;
        while (is_in_word(function[at + length]))
            length++;
        if (length == 0)
            return false;
        fprintf(file, "%s%.*s", from ? ", " : "", (int)length, function + at);
        from = at + 1;
    }
}

/* "Grid<…>::relax [double, Jacobi]", or else the whole name. The caller frees it. */
static char *name_apart(const struct code_place *place, struct point *const *alike, size_t count)
{
    const char *function = place->function;
    char *words = NULL, *name = NULL;
    size_t length = 0;

    if (strlen(function) <= WHOLE_NAME_MAX || count > ALIKE_MAX)
        return strdup(function);
    FILE *file = open_memstream(&words, &length);
    if (!file)
        return NULL;
    bool has_words = print_telling_words(file, function, alike, count);
    char *shortened = fclose(file) == 0 ? function_short_name(function, place->source ?: "") : NULL;
    if (shortened)
        name = has_words ? text_format("%s [%s]", shortened, words) : strdup(function);
    free(shortened);
    free(words);
    return name;
}

/* Overloads and instances that would look alike get what tells them apart. */
static int lengthen_ambiguous(struct point **code, size_t count)
{
    qsort(code, count, sizeof(void *), compare_short_names);
    for (size_t first = 0, end = 0; first < count; first = end) {
        bool is_ambiguous = false;

        for (; end < count && compare_short_names(&code[first], &code[end]) == 0; end++)
            is_ambiguous |= strcmp(code[first]->place.function, code[end]->place.function) != 0;
        for (size_t i = first; is_ambiguous && i < end; i++) {
            char *name = name_apart(&code[i]->place, code + first, end - first);
            int result = set_short_name(code[i], name);

            free(name);
            if (result)
                return result;
        }
    }
    return 0;
}

int points_name(struct points *points, const char *app_name)
{
    struct point **code = NULL;
    size_t code_count = 0;
    int result = 0;

    for (size_t i = 0; result == 0 && i < points->count; i++) {
        struct point *point = &points->items[i];

        point->name = name_in(point->label, app_name);
        if (point->place.function) {
            char *function = function_short_name(point->place.function, point->place.source ?: "");

            result = set_short_name(point, function);
            free(function);
            if (result == 0)
                result = ARRAY_APPEND(code, code_count, point);
        }
    }
    if (result == 0 && code_count)
        result = lengthen_ambiguous(code, code_count);
    free(code);
    return result;
}

char *point_title(const struct point *point)
{
    const char *loop = point->place.loop ?: "";

    return text_format("%s%s%s", point_short_name(point), *loop ? LOOP_INFIX : "",
                       text_base_name(loop));
}
