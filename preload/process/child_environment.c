#include "preload/process/child_environment.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "common/base/text.h"
#include "common/wire/environment.h"
#include "preload/base/settings.h"
#include "preload/ledger/sender_start.h"

#define PRELOAD "LD_PRELOAD"
#define PRELOAD_SEPARATORS ": "

/* AddressSanitizer refuses to start unless it is the first library. */
#define SANITIZER "ASAN_OPTIONS"
static char sanitizer_variable[] = SANITIZER "=verify_asan_link_order=0";

/* ENV_ADDED has the number of variables that were added in front of it, and then this suffix if the
 * library was put at the start of the program's own LD_PRELOAD. */
#define PRELOAD_WAS_EXTENDED "+"

enum { ADDED_MAX = SETTINGS_VARIABLES_MAX + 3, ADDED_VARIABLE_SIZE = 32 };

static size_t count_of(char *const *variables)
{
    size_t count = 0;

    while (variables && variables[count])
        count++;
    return count;
}

/* The word of an LD_PRELOAD that is this library under any path, or NULL. */
static const char *find_library(const char *list)
{
    const char *name = text_base_name(runtime_library_path());
    size_t name_length = strlen(name);

    for (const char *word = list; *word; word += strspn(word, PRELOAD_SEPARATORS)) {
        size_t length = strcspn(word, PRELOAD_SEPARATORS);

        if (length >= name_length && memcmp(word + length - name_length, name, name_length) == 0)
            return word;
        word += length;
    }
    return NULL;
}

enum child_environment child_environment_classify(char *const *variables)
{
    const char *run_id = variables_find(variables, ENV_RUN_ID);
    const char *preload = variables_find(variables, PRELOAD);

    if (!run_id)
        return ENVIRONMENT_TO_REPAIR;
    if (strtoull(run_id, NULL, 16) != settings.run_id)
        return ENVIRONMENT_LEAVES_RUN;
    if (!preload || !*preload)
        return ENVIRONMENT_WITHOUT_PRELOAD;
    return find_library(preload) ? ENVIRONMENT_WHOLE : ENVIRONMENT_TO_REPAIR;
}

size_t child_environment_room(char *const *variables)
{
    const char *preload = variables_find(variables, PRELOAD);

    return (count_of(variables) + ADDED_MAX + 1) * sizeof(char *) + ADDED_VARIABLE_SIZE +
           sizeof(PRELOAD "=:") + strlen(runtime_library_path()) + (preload ? strlen(preload) : 0);
}

static char *text_room(char *const *variables, void *room)
{
    return (char *)room + (count_of(variables) + ADDED_MAX + 1) * sizeof(char *);
}

/* Copies the variables and their NULL, with `preload` in place of their LD_PRELOAD unless it is
 * NULL. */
static char **copy_variables(char **copy, char *const *variables, char *preload)
{
    size_t count = count_of(variables);

    for (size_t i = 0; i < count; i++)
        copy[i] = preload && text_starts_with(variables[i], PRELOAD "=") ? preload : variables[i];
    copy[count] = NULL;
    return copy;
}

static bool has_variable_like(char *const *variables, const char *variable)
{
    size_t length = strcspn(variable, "=") + 1;

    for (; variables && *variables; variables++) {
        if (strncmp(*variables, variable, length) == 0)
            return true;
    }
    return false;
}

char **child_environment_repair(char *const *variables, void *room)
{
    const char *programs_preload = variables_find(variables, PRELOAD);
    bool extends_preload = programs_preload && !find_library(programs_preload);
    char **copy = room, *added = text_room(variables, room), *preload = added + ADDED_VARIABLE_SIZE;
    unsigned count = 0;

    char *end = stpcpy(stpcpy(preload, PRELOAD "="), runtime_library_path());
    if (extends_preload)
        stpcpy(stpcpy(end, ":"), programs_preload);
    if (!programs_preload)
        copy[count++] = preload;
    if (!variables_find(variables, SANITIZER))
        copy[count++] = sanitizer_variable;
    for (char *const *variable = settings.variables; *variable; variable++) {
        if (!has_variable_like(variables, *variable))
            copy[count++] = *variable;
    }
    snprintf(added, ADDED_VARIABLE_SIZE, ENV_ADDED "=%u%s", count,
             extends_preload ? PRELOAD_WAS_EXTENDED : "");
    copy[count++] = added;
    copy_variables(copy + count, variables, extends_preload ? preload : NULL);
    return copy;
}

static void remove_library(char *list)
{
    char *word = (char *)find_library(list);

    if (!word)
        return;
    const char *rest = word + strcspn(word, PRELOAD_SEPARATORS);
    if (*rest)
        rest++;
    memmove(word, rest, strlen(rest) + 1);
}

char **child_environment_without_runtime(char *const *variables, void *room)
{
    const char *programs_preload = variables_find(variables, PRELOAD);
    char *preload = text_room(variables, room), *list = stpcpy(preload, PRELOAD "=");

    stpcpy(list, programs_preload ? programs_preload : "");
    remove_library(list);
    return copy_variables(room, variables, preload);
}

/* In place, since main has the same array; and by hand, since a shell has its own unsetenv. */
void child_environment_restore_own(void)
{
    const char *added = variables_find(environ, ENV_ADDED);
    char *suffix;

    if (!added)
        return;
    size_t removed = strtoul(added, &suffix, 10) + 1, count = count_of(environ);
    if (removed > count || !text_starts_with(environ[removed - 1], ENV_ADDED "="))
        return;
    memmove(environ, environ + removed, (count - removed) * sizeof(*environ));
    memset(environ + count - removed, 0, removed * sizeof(*environ));
    char *preload = variables_find(environ, PRELOAD);
    if (preload && strcmp(suffix, PRELOAD_WAS_EXTENDED) == 0)
        remove_library(preload);
}
