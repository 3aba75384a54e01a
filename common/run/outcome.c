#include "common/run/outcome.h"

#include "common/base/array.h"
#include "common/base/text.h"
#include "common/run/cut_short.h"
#include "common/run/ranks.h"

/* A mistake in a loop can have thousands of names; a few of them make the point. */
enum { WARNINGS_PER_CAUSE_MAX = 10 };

static char *word_notice(const struct notice *notice)
{
    const char *region = notice->region;

    switch (notice->kind) {
    case NOTICE_END_WITHOUT_BEGIN:
        return text_format("region '%s' was ended without a begin, and that end was ignored; "
                           "begin it first, on the same thread and with the same name",
                           region);
    case NOTICE_END_OUT_OF_ORDER:
        return text_format("region '%s' was ended while '%s' was still open inside it, so both "
                           "were closed there; end regions in the reverse order of their begins",
                           region, notice->detail);
    case NOTICE_NULL_NAME:
        return text_format("a region call%s%s%s had NULL for a name and was ignored; pass a string",
                           *region ? " inside '" : "", region, *region ? "'" : "");
    case NOTICE_NAME_TOO_LONG:
        return text_format("region '%.60s...' was not measured: its name is over the limit of %d "
                           "bytes; shorten it",
                           region, REGION_NAME_MAX);
    case NOTICE_TOO_DEEP:
        return text_format("region '%s' and others nested past the limit of %d levels were not "
                           "measured; look for a missing end, or move the region out of the "
                           "recursion",
                           region, REGION_DEPTH_MAX);
    case NOTICE_TOO_MANY_REGIONS:
        return text_format("region '%s' and later new ones were not measured: a thread has a limit "
                           "of %d regions; keep loop indices out of region names",
                           region, REGIONS_PER_THREAD_MAX);
    case NOTICE_OUT_OF_MEMORY:
        return text_format("region '%s' and later new ones were not measured: there is no memory "
                           "for their totals; use fewer region names or threads",
                           region);
    case NOTICE_OTHER_THREADS_BUSY:
        if (*notice->detail)
            return text_format("region '%s' may lack work that it gave to other threads, or hold "
                               "some that it did not give: %s",
                               region, notice->detail);
        return text_format("region '%s' may lack work of other threads: some were busy while it "
                           "was open, and carm cannot tell whether that was for it; if so, begin "
                           "a region on those threads, and if not, give --region-scope thread",
                           region);
    case NOTICE_OPEN_AT_FORK:
        return text_format("region '%s' was open at a fork, and the child's part of it was not "
                           "measured; begin a region in the child",
                           region);
    case NOTICE_CHILDREN_BUSY:
        return text_format("region '%s' waited for child processes, and does not hold their work; "
                           "to measure that, begin a region in them, or give --ignore-regions",
                           region);
    case NOTICE_STRICT_SECCOMP:
        return strdup("a process entered strict seccomp mode, which leaves it no clock, so nothing "
                      "was measured after that; profile it with its sandbox off");
    case NOTICE_UNSEEN_THREADS:
        return strdup("a process used CPU time that no measured thread explains, so some of its "
                      "threads were not started by libc; --backend perf counts those too");
    case NOTICE_TOO_MUCH_CODE:
        return strdup("a thread ran more functions and loops than there is room for, so the later "
                      "ones are in the totals but in no point of their own; mark regions instead");
    case NOTICE_LEDGER_FULL:
        return strdup("a process's ledger could not grow, so later functions and loops are in the "
                      "totals but in no point of their own; free some space in /tmp or $TMPDIR, or "
                      "raise ulimit -f and -v");
    case NOTICE_RAN_NATIVELY:
        return text_format("the counting engine cannot follow %s; that code ran natively, timed "
                           "but not counted",
                           notice->detail);
    case NOTICE_TOO_MANY_NOTICES:
        return strdup("there were more mistakes in region calls than are listed");
    case NOTICE_NOT_FOLLOWED:
        return text_format("%s was not measured: %s", region, notice->detail);
    case NOTICE_CAVEAT:
    case NOTICE_BACKEND_FAILED:
    case NOTICE_KIND_COUNT:
        break;
    }
    return strdup(notice->detail);
}

static bool notice_loses_work(enum notice_kind kind)
{
    return kind != NOTICE_END_WITHOUT_BEGIN && kind != NOTICE_NULL_NAME &&
           kind != NOTICE_RAN_NATIVELY && kind != NOTICE_CAVEAT && kind != NOTICE_CHILDREN_BUSY &&
           kind != NOTICE_TOO_MANY_NOTICES;
}

static bool assess_notices(const struct run *run, struct warnings *warnings)
{
    size_t worded[NOTICE_KIND_COUNT] = { 0 };
    bool complete = true, some_left_out = false;

    for (const struct notice *notice = run->notices; notice < run->notices + run->notice_count;
         notice++) {
        complete &= !notice_loses_work(notice->kind);
        if (notice->kind == NOTICE_TOO_MANY_NOTICES ||
            worded[notice->kind]++ >= WARNINGS_PER_CAUSE_MAX)
            some_left_out = true;
        else
            warnings_add(warnings, word_notice(notice));
    }
    if (some_left_out)
        warnings_add(warnings, word_notice(&(struct notice){ .kind = NOTICE_TOO_MANY_NOTICES }));
    return complete;
}

static void warn_of_open_regions(const struct run *run, struct warnings *warnings)
{
    const char *named[WARNINGS_PER_CAUSE_MAX];
    size_t count = 0;

    for (size_t i = 0; i < run->row_count && count < ARRAY_LENGTH(named); i++) {
        const struct run_row *row = run->rows[i];
        bool is_new = row->row.open && row->row.kind != ROW_CODE;

        for (size_t j = 0; is_new && j < count; j++)
            is_new = strcmp(named[j], row->row.name) != 0;
        if (!is_new)
            continue;
        named[count++] = row->row.name;
        warnings_add(warnings,
                     text_format(row->process->state == PROCESS_EXITED
                                     ? "region '%s' was left open at exit, and was measured up to "
                                       "there; end it on every path"
                                     : "region '%s' was open when its process was last seen; its "
                                       "last call counts only as far as it had been reported",
                                 row->row.name));
    }
}

static bool assess_ranks(struct run *run, struct warnings *warnings)
{
    char list[MISSING_RANKS_TEXT_SIZE];

    run->missing_ranks = run_find_missing_ranks(run, list);
    if (run->missing_ranks)
        warnings_add(
            warnings,
            text_format(
                "%s %s never reported, so the points lack %s work; check that every host has carm "
                "at the same path and that the launcher passes LD_PRELOAD on; " SPOOL_REMEDY,
                run->missing_ranks == 1 ? "rank" : "ranks", list,
                run->missing_ranks == 1 ? "its" : "their"));
    return run->missing_ranks == 0;
}

static bool has_notice(const struct run *run, enum notice_kind kind)
{
    for (size_t i = 0; i < run->notice_count; i++) {
        if (run->notices[i].kind == kind)
            return true;
    }
    return false;
}

/* Each process chooses its own backend, and one that is short of memory or of a library gets the
 * clock. One that the engine had to keep out of has said so itself. */
static bool assess_backends(const struct run *run, struct warnings *warnings)
{
    const struct kept_info *only_timed = NULL;
    bool any_is_counted = false;

    for (size_t i = 0; i < run->process_count; i++) {
        const struct kept_info *info = &run->processes[i]->info;

        if (info->pass != 0 || (run->has_regions && !info->has_regions))
            continue;
        any_is_counted |= info->events->count > 0;
        if (strcmp(info->source, "clock") == 0)
            only_timed = info;
    }
    if (!only_timed || !any_is_counted || has_notice(run, NOTICE_RAN_NATIVELY))
        return true;
    warnings_add(warnings,
                 text_format("%s on %s was not counted as the other processes were, so the counts "
                             "lack its work; it has %s",
                             only_timed->name, only_timed->host, only_timed->source_reason));
    return false;
}

bool run_assess(struct run *run, const struct run_ending *ending, struct warnings *warnings)
{
    bool complete = assess_notices(run, warnings);

    run->lacks_processes = has_notice(run, NOTICE_NOT_FOLLOWED);
    warn_of_open_regions(run, warnings);
    complete &= assess_processes(run, ending, warnings);
    complete &= assess_ranks(run, warnings);
    complete &= assess_backends(run, warnings);
    for (size_t i = 0; i < run->row_count; i++) {
        struct run_row *row = run->rows[i];

        row->row.incomplete |= row->row.open || process_was_cut_short(row->process, ending);
        complete &= !row->row.incomplete;
    }
    return complete;
}
