#include "cli/runs/removal.h"

#include <unistd.h>

#include "common/base/array.h"
#include "common/base/text.h"
#include "common/console/log.h"
#include "common/store/remove.h"

static bool user_agrees(const char *description)
{
    char *shown = text_for_terminal(description);
    char reply[16];

    fprintf(stderr, "Remove %s? This cannot be undone. [y/N] ", shown ?: "the run");
    free(shown);
    if (!fgets(reply, sizeof(reply), stdin))
        return false;
    reply[strcspn(reply, " \r\n")] = '\0';
    return strcasecmp(reply, "y") == 0 || strcasecmp(reply, "yes") == 0;
}

static void log_outcome(int result, const struct stored_run *run, const char *description)
{
    if (result == 0)
        log_info("removed %s", description);
    else if (result == -ECANCELED)
        log_info("the run stays");
    else if (result == -EBUSY)
        log_error("cannot remove run %s: a collector is still storing it; try again when that is "
                  "done",
                  run->id);
    else if (result == -ESTALE)
        log_error("run %s is no longer there; 'carm runs' lists the runs", run->id);
    else
        log_error("cannot remove run %s: %s; %s must be writable, with room for a copy "
                  "of " APPLICATIONS_FILE,
                  run->id, strerror(-result), run->folder);
}

int remove_named_run(const struct results *results, const char *name, bool asks)
{
    const struct stored_run *run = results_find(results, name);

    if (!run)
        return -ENOENT;
    char *description =
        text_format("run %s (%s of %s, on %s)", run->id, run->name, run->date, run->machine);
    int result = description ? 0 : -ENOMEM;
    if (result == 0 && asks && isatty(STDIN_FILENO) && !user_agrees(description))
        result = -ECANCELED;
    if (result == 0)
        result = stored_run_remove(run);
    log_outcome(result, run, description);
    free(description);
    return result;
}
