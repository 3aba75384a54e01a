#include "cli/paraver/roof_choice.h"

#include <dirent.h>
#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "common/files/folder.h"
#include "common/paraver/placement.h"
#include "common/store/benchmarks.h"

static void try_machine(const char *root, const char *name, const struct roof_wish *wish,
                        struct roof_choice *choice, struct prv_messages *messages)
{
    char *folder = text_format("%s/%s", root, name);
    struct roofs roofs = { 0 };
    size_t bad_lines = 0;
    int result = folder ? benchmarks_load_roofs(folder, &roofs, &bad_lines) : -ENOMEM;

    if (result && result != -ENOTDIR)
        PRV_WARN(messages, "cannot read %s/%s/" BENCHMARKS_FILE ": %s; check its permissions", root,
                 name, strerror(-result));
    else if (bad_lines)
        PRV_WARN(messages,
                 "%s/%s/" BENCHMARKS_FILE " has unusable lines (%zu); its roofs come "
                 "from the rest",
                 root, name, bad_lines);
    if (prv_roof_for(NULL, &roofs, &wish->declared, wish->threads))
        choice->machine_name = strdup(name);
    if (choice->machine_name)
        choice->candidates = roofs;
    else
        roofs_free(&roofs);
    free(folder);
}

static int search_folder(const char *root, const struct roof_wish *wish, struct roof_choice *choice,
                         struct prv_messages *messages)
{
    struct dirent **entries;
    int count = scandir(root, &entries, NULL, alphasort);

    if (count < 0)
        return PRV_FAIL(messages, -ENOENT,
                        "cannot read the results folder %s: %s; name another with --results-dir",
                        root, strerror(errno));
    for (int i = 0; i < count; i++) {
        const char *name = entries[i]->d_name;

        if (!choice->machine_name && results_name_is_safe(name) &&
            (!wish->machine_name || strcmp(name, wish->machine_name) == 0))
            try_machine(root, name, wish, choice, messages);
        free(entries[i]);
    }
    free(entries);
    if (!choice->machine_name && wish->threads)
        return PRV_FAIL(messages, -ENOENT,
                        "%s/%s has no roof on %" PRIu32 " threads; measure it with 'carm "
                        "benchmark', or leave out --threads",
                        root, wish->machine_name ?: "", wish->threads);
    if (!choice->machine_name && wish->machine_name)
        return PRV_FAIL(messages, -ENOENT,
                        "%s has no roof of a machine '%s'; give --machine-name one of its folders",
                        root, wish->machine_name);
    return 0;
}

int roof_choose_machine(const struct roof_wish *wish, struct roof_choice *choice,
                        struct prv_messages *messages)
{
    char *root =
        wish->results_dir ? strdup(wish->results_dir) : results_prepare_root(NULL, "--results-dir");

    *choice = (struct roof_choice){ 0 };
    int result = root ? search_folder(root, wish, choice, messages) : 0;
    free(root);
    return result;
}

void roof_choose(const struct roof_wish *wish, const struct prv_trace *trace,
                 struct roof_choice *choice, struct prv_messages *messages)
{
    choice->roof = *prv_roof_for(trace, &choice->candidates, &wish->declared, wish->threads);
    if (!prv_roof_suits(trace, &choice->roof, &wish->declared))
        PRV_WARN(messages,
                 "%s has no roof of %s, so its %s %s roof is used; measure the right one with "
                 "'carm benchmark'",
                 choice->machine_name,
                 wish->declared.isas || wish->declared.data_types ? "that --isa and --data-type"
                                                                  : "the trace's precision",
                 isa_names[choice->roof.isa], data_type_names[choice->roof.type]);
}

void roof_choice_clear(struct roof_choice *choice)
{
    free(choice->machine_name);
    roofs_free(&choice->candidates);
}
