/* LIKWID's marker API, in C and Fortran. Its regions may overlap without nesting. */
#include <limits.h>
#include <string.h>
#include <sys/param.h>

#include "common/base/clock.h"
#include "preload/engine/gate.h"
#include "preload/hooks/hooks.h"
#include "preload/ledger/writer.h"
#include "preload/regions/regions.h"
#include "preload/threads/threads.h"

/* These only manage LIKWID's own counters and its file. */
#define DEFINE_UNNEEDED(c_name, fortran_name)                                                      \
    REGION_HOOK int c_name(void)                                                                   \
    {                                                                                              \
        return 0;                                                                                  \
    }                                                                                              \
    HOOK __attribute__((alias(#c_name))) __typeof__(c_name) fortran_name

DEFINE_UNNEEDED(likwid_markerInit, likwid_markerinit_);
DEFINE_UNNEEDED(likwid_markerThreadInit, likwid_markerthreadinit_);
DEFINE_UNNEEDED(likwid_markerNextGroup, likwid_markernextgroup_);
DEFINE_UNNEEDED(likwid_markerClose, likwid_markerclose_);
DEFINE_UNNEEDED(likwid_markerRegisterRegion, likwid_markerregisterregion_);
DEFINE_UNNEEDED(likwid_markerWriteFile, likwid_markerwritefile_);

REGION_HOOK int likwid_markerStartRegion(const char *tag)
{
    return region_begin(tag, NAME_IS_TERMINATED);
}

REGION_HOOK int likwid_markerStopRegion(const char *tag)
{
    return region_end_overlapping(tag, NAME_IS_TERMINATED);
}

REGION_HOOK void likwid_markerstartregion_(const char *tag, int length)
{
    region_begin(tag, without_padding(tag, length));
}

REGION_HOOK void likwid_markerstopregion_(const char *tag, int length)
{
    region_end_overlapping(tag, without_padding(tag, length));
}

static void note_reset(void *tag, size_t length)
{
    if (*threads_are_measured)
        ledger_add_notice(NOTICE_CAVEAT, tag, strnlen(tag, MIN(length, REGION_NAME_MAX)),
                          "the program resets a LIKWID region, and carm keeps the calls from "
                          "before that too; give those another name to leave them out");
}

static int reset(const char *tag, size_t length)
{
    struct region_summary summary = { .text = tag, .length = length };

    region_summarise(&summary);
    return summary.calls ? gate_call(note_reset, (void *)tag, length) : 0;
}

REGION_HOOK int likwid_markerResetRegion(const char *tag)
{
    return reset(tag, NAME_IS_TERMINATED);
}

REGION_HOOK void likwid_markerresetregion_(const char *tag, int length)
{
    reset(tag, without_padding(tag, length));
}

/* None of LIKWID's events is counted, but the program can have the time and the calls. */
static void get(struct region_summary summary, int *event_count, double *seconds, int *calls)
{
    region_summarise(&summary);
    if (event_count)
        *event_count = 0;
    if (seconds)
        *seconds = (double)summary.time_ns / (double)NS_PER_S;
    if (calls)
        *calls = (int)MIN(summary.calls, INT_MAX);
}

REGION_HOOK void likwid_markerGetRegion(const char *tag, int *event_count, UNUSED double *events,
                                        double *seconds, int *calls)
{
    get((struct region_summary){ .text = tag, .length = NAME_IS_TERMINATED }, event_count, seconds,
        calls);
}

REGION_HOOK void likwid_markergetregion_(const char *tag, int *event_count, UNUSED double *events,
                                         double *seconds, int *calls, int length)
{
    get((struct region_summary){ .text = tag, .length = without_padding(tag, length) }, event_count,
        seconds, calls);
}
