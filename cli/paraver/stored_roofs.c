#include "cli/paraver/stored_roofs.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "common/files/folder.h"
#include "common/store/catalog.h"

static int offer_machine(const struct stored_machine *machine, struct prv_roof_choice *choice,
                         struct prv_messages *messages)
{
    struct roofs roofs;
    int result = stored_benchmarks_roofs(&machine->benchmarks, NULL, &roofs);

    followed_file_warn(&machine->benchmarks_file, true, &messages->warnings);
    return result ? result : prv_roof_choice_offer(choice, machine->name, roofs);
}

static int offer_folder(const char *root, struct prv_roof_choice *choice,
                        struct prv_messages *messages)
{
    const struct prv_roof_request *request = &choice->request;
    struct catalog catalog;

    catalog_init(&catalog, root);
    catalog.skips_runs = true;
    int result = catalog_refresh(&catalog);
    if (result)
        result = PRV_FAIL(messages, result,
                          "cannot read the results folder %s: %s; name another with --results-dir",
                          root, strerror(-result));
    for (size_t i = 0; result == 0 && i < catalog.machine_count; i++) {
        if (prv_roof_choice_can_take(choice, catalog.machines[i]->name))
            result = offer_machine(catalog.machines[i], choice, messages);
    }
    catalog_clear(&catalog);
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
