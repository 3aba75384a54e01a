#include "cli/runs/shelf.h"

#include <dirent.h>

#include "common/base/array.h"
#include "common/base/text.h"
#include "common/console/log.h"
#include "common/files/folder.h"
#include "common/files/jsonl.h"

enum { CANDIDATES_SHOWN = 5 };

static int load_machine(struct shelf *shelf, const char *name)
{
    struct shelf_machine *machine = &shelf->machines[shelf->machine_count++];
    char *path = text_format("%s/%s/" APPLICATIONS_FILE, shelf->root, name);
    size_t bad_lines = 0;

    machine->folder = text_format("%s/%s", shelf->root, name);
    int result = path && machine->folder
                     ? jsonl_read(path, stored_runs_add, &machine->runs, &bad_lines)
                     : -ENOMEM;
    if (result && result != -ENOENT && result != -ENOTDIR && result != -ENOMEM)
        log_warning("cannot read %s: %s; its runs are left out", path, strerror(-result));
    else if (bad_lines)
        log_warning("skipped %zu unusable line%s of %s", bad_lines, bad_lines == 1 ? "" : "s",
                    path);
    free(path);
    if (result == -ENOMEM)
        return result;
    machine->name = text_base_name(machine->folder);
    for (size_t i = 0; i < machine->runs.count; i++) {
        if (ARRAY_APPEND(shelf->entries, shelf->count,
                         ((struct shelf_entry){ machine, machine->runs.items[i] })))
            return -ENOMEM;
    }
    return 0;
}

static int compare_newest_first(const void *left, const void *right)
{
    const struct shelf_entry *a = left, *b = right;

    return stored_run_compare_newest_first(a->run, b->run) ?: COMPARE(a->machine, b->machine);
}

int shelf_load(const struct shelf_place *place, struct shelf *shelf)
{
    struct dirent **names;

    *shelf =
        (struct shelf){ .root = place->results_dir ? strdup(place->results_dir)
                                                   : results_prepare_root(NULL, "--results-dir") };
    int count = shelf->root ? scandir(shelf->root, &names, NULL, alphasort) : -1;
    if (count < 0) {
        if (shelf->root)
            log_error("cannot read the results folder %s: %s; name another with --results-dir",
                      shelf->root, strerror(errno));
        return -ENOENT;
    }
    shelf->machines = calloc((size_t)count + 1, sizeof(*shelf->machines));
    int result = shelf->machines ? 0 : -ENOMEM;
    for (int i = 0; i < count; i++) {
        const char *name = names[i]->d_name;

        if (result == 0 && results_name_is_safe(name) &&
            (!place->machine_name || strcmp(name, place->machine_name) == 0))
            result = load_machine(shelf, name);
        free(names[i]);
    }
    free(names);
    if (result) {
        log_error("out of memory while reading %s; narrow it with --machine-name", shelf->root);
    } else if (place->machine_name && shelf->machine_count == 0) {
        log_error("%s has no machine '%s'; give --machine-name one of its subfolders", shelf->root,
                  place->machine_name);
        result = -ENOENT;
    } else if (shelf->count) {
        qsort(shelf->entries, shelf->count, sizeof(*shelf->entries), compare_newest_first);
    }
    return result;
}

void shelf_clear(struct shelf *shelf)
{
    for (size_t i = 0; i < shelf->machine_count; i++) {
        stored_runs_clear(&shelf->machines[i].runs);
        free(shelf->machines[i].folder);
    }
    free(shelf->machines);
    free(shelf->entries);
    free(shelf->root);
    *shelf = (struct shelf){ 0 };
}

/* The run that has `skipped` newer ones of the name, which is `length` bytes long. */
static const struct shelf_entry *find_by_name(const struct shelf *shelf, const char *name,
                                              size_t length, unsigned long skipped)
{
    bool is_any = length == strlen("last") && text_starts_with(name, "last");

    for (size_t i = 0; i < shelf->count; i++) {
        const char *other = shelf->entries[i].run->name;

        if ((is_any || (strncmp(other, name, length) == 0 && !other[length])) && skipped-- == 0)
            return &shelf->entries[i];
    }
    return NULL;
}

static const struct shelf_entry *find_earlier(const struct shelf *shelf, const char *word)
{
    const char *tilde = strrchr(word, '~');

    if (!tilde || !tilde[1] || tilde[1 + strspn(tilde + 1, "0123456789")])
        return NULL;
    return find_by_name(shelf, word, (size_t)(tilde - word), strtoul(tilde + 1, NULL, 10));
}

static void list_candidates(const struct shelf *shelf, const char *prefix)
{
    for (size_t i = 0, shown = 0; i < shelf->count && shown < CANDIDATES_SHOWN; i++) {
        const struct shelf_entry *entry = &shelf->entries[i];

        if (!text_starts_with(entry->run->id, prefix))
            continue;
        log_hint("%s is %s of %s, on %s", entry->run->id, entry->run->name, entry->run->date,
                 entry->machine->name);
        shown++;
    }
}

const struct shelf_entry *shelf_find(const struct shelf *shelf, const char *word)
{
    const struct shelf_entry *found =
        find_by_name(shelf, word, strlen(word), 0) ?: find_earlier(shelf, word);
    size_t matches = 0;

    if (found)
        return found;
    for (size_t i = 0; *word && i < shelf->count; i++) {
        if (text_starts_with(shelf->entries[i].run->id, word) && matches++ == 0)
            found = &shelf->entries[i];
    }
    if (matches == 1)
        return found;
    if (matches) {
        log_error("'%s' is ambiguous: %zu ids start with it; give more digits, or --machine-name",
                  word, matches);
        list_candidates(shelf, word);
    } else if (shelf->count) {
        log_error("%s has no run '%s'; 'carm runs' lists the names and ids", shelf->root, word);
    } else {
        log_error("%s has no runs; store one with 'carm profile -- COMMAND', or name the folder "
                  "above the machines' folders with --results-dir",
                  shelf->root);
    }
    return NULL;
}
