/* carm-roofline's marker library is linked into the program, whose calls then never reach the
 * loader. Its begin and end do nothing unless that tool runs them, so they are replaced. */
#include "preload/base/settings.h"
#include "preload/code/own_functions.h"
#include "preload/engine/gate.h"
#include "preload/hooks/hooks.h"
#include "preload/ledger/writer.h"
#include "preload/process/process.h"
#include "preload/regions/regions.h"

REGION_HOOK_SECTION static void begin(const char *name)
{
    region_begin(name, NAME_IS_TERMINATED);
}

REGION_HOOK_SECTION static void end(const char *name)
{
    region_end(name, NAME_IS_TERMINATED);
}

static void replace_markers(UNUSED void *data, UNUSED size_t number)
{
    enum { BEGIN, END, IDENTITY, COUNT };
    struct own_function functions[COUNT] = {
        [BEGIN].name = "carm_region_begin",
        [END].name = "carm_region_end",
        [IDENTITY].name = "carm_region_set_process_identity",
    };

    own_functions_find(functions, COUNT);
    if (!functions[BEGIN].address || !functions[END].address)
        return;
    /* Functions of the program's own making may do anything, and must go on doing it. */
    if (!functions[IDENTITY].address)
        ledger_add_notice(NOTICE_CAVEAT, "", 0,
                          "the program defines carm_region_begin itself, so carm does not see "
                          "those regions; remove that definition, and include carm.h");
    else if (own_function_replace(&functions[END], end) != 0 ||
             own_function_replace(&functions[BEGIN], begin) != 0)
        ledger_add_notice(NOTICE_CAVEAT, "", 0,
                          "the program has carm-roofline's markers linked in, and they could not "
                          "be replaced, so carm does not see those regions; build it with carm.h");
}

__attribute__((constructor)) static void look_for_linked_markers(void)
{
    process_load();
    if (process_is_measured() && !settings.counters.ignores_regions)
        gate_call(replace_markers, NULL, 0);
}
