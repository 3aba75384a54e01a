/* Exact counts from the counting engine. */
#include <string.h>

#include "common/base/text.h"
#include "common/wire/environment.h"
#include "preload/base/settings.h"
#include "preload/ledger/folder.h"
#include "preload/sources/source.h"

static int start(const struct source_request *request, struct process_info *process,
                 struct source_diagnosis *diagnosis)
{
    bool simulates_caches = settings.counters.metrics != 0;

    if (simulates_caches)
        folder_attach(FOLDER_MADE_IF_NEEDED);
    const struct engine_request engine = {
        .listener = request->listener,
        .simulates_caches = simulates_caches,
        .has_windows = strcmp(settings_value(ENV_WINDOWS, "1"), "0") != 0,
        .shared_folder = folder_path(),
    };
    int result = dbi_start(&engine, &process->events, &diagnosis->obstacle);
    if (result)
        return result;
    process->events.pass_count = 2; /* the second is native, for the times */
    text_copy(process->source_reason, sizeof(process->source_reason), "exact FLOPs and bytes");
    return 0;
}

const struct source dbi_source = { "dbi", start, &dbi_counting };
