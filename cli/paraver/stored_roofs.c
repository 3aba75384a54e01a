#include "cli/paraver/stored_roofs.h"

#include <dirent.h>
#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "common/files/folder.h"
#include "common/store/benchmarks.h"

static int offer_machine(const char *root, const char *name, struct prv_roof_choice *choice,
                         struct prv_messages *messages)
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
    free(folder);
    return prv_roof_choice_offer(choice, name, roofs);
}

static int offer_folder(const char *root, struct prv_roof_choice *choice,
                        struct prv_messages *messages)
{
    const struct prv_roof_request *request = &choice->request;
    struct dirent **entries;
    int count = scandir(root, &entries, NULL, alphasort), result = 0;

    if (count < 0)
        return PRV_FAIL(messages, -ENOENT,
                        "cannot read the results folder %s: %s; name another with --results-dir",
                        root, strerror(errno));
    for (int i = 0; i < count; i++) {
        const char *name = entries[i]->d_name;

        if (result == 0 && results_name_is_safe(name) && prv_roof_choice_can_take(choice, name))
            result = offer_machine(root, name, choice, messages);
        free(entries[i]);
    }
    free(entries);
    if (result || choice->machine_name)
        return result;
    if (request->threads)
        return PRV_FAIL(messages, -ENOENT,
                        "%s/%s has no roof on %" PRIu32 " threads; measure it with 'carm "
                        "benchmark', or leave out --threads",
                        root, request->machine_name ?: "", request->threads);
    if (request->machine_name)
        return PRV_FAIL(messages, -ENOENT,
                        "%s has no roof of a machine '%s'; give --machine-name one of its folders",
                        root, request->machine_name);
    return 0;
}

int stored_roofs_offer(const char *results_dir, struct prv_roof_choice *choice,
                       struct prv_messages *messages)
{
    char *root = results_dir ? strdup(results_dir) : results_prepare_root(NULL, "--results-dir");
    int result = root ? offer_folder(root, choice, messages) : 0;

    free(root);
    return result;
}
