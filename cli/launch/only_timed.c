#include "cli/launch/only_timed.h"

#include <stdio.h>
#include <sys/param.h>
#include <sys/resource.h>
#include <unistd.h>

#include "common/base/clock.h"
#include "common/base/random.h"
#include "common/base/text.h"

static uint64_t cpu_of_children_ns(void)
{
    struct rusage usage = { 0 };

    getrusage(RUSAGE_CHILDREN, &usage);
    return (uint64_t)(usage.ru_utime.tv_sec + usage.ru_stime.tv_sec) * NS_PER_S +
           (uint64_t)(usage.ru_utime.tv_usec + usage.ru_stime.tv_usec) * 1000;
}

void command_times_start(struct command_times *times)
{
    *times =
        (struct command_times){ clock_ns(CLOCK_REALTIME), monotonic_ns(), cpu_of_children_ns() };
}

void command_times_stop(struct command_times *times)
{
    times->elapsed_ns = MAX(monotonic_ns() - times->elapsed_ns, 1);
    times->cpu_ns = cpu_of_children_ns() - times->cpu_ns;
}

int command_times_deliver(const struct command_times *times, const char *program, uint64_t run_id,
                          struct link *link)
{
    struct row row = {
        .name = WHOLE_ROW_NAME,
        .kind = ROW_WHOLE,
        .outermost = true,
        .calls = 1,
        .busy_cores =
            (uint32_t)MIN((times->cpu_ns + times->elapsed_ns / 2) / times->elapsed_ns, UINT16_MAX),
        .first_ns = times->start_ns,
        .last_ns = times->start_ns + times->elapsed_ns,
        .totals.time_ns = times->elapsed_ns,
    };
    struct notice notice = { .kind = NOTICE_CAVEAT };
    struct snapshot snapshot = {
        .run_id = run_id,
        .process = { .id = random_id(),
                     .start_ns = times->start_ns,
                     .source = "clock",
                     .source_reason = "the command's time only" },
        .state = PROCESS_EXITED,
        .rows = &row,
        .row_count = 1,
        .notices = &notice,
        .notice_count = 1,
    };

    gethostname(snapshot.process.host, sizeof(snapshot.process.host) - 1);
    text_copy(snapshot.process.name, sizeof(snapshot.process.name), text_base_name(program));
    snprintf(notice.detail, sizeof(notice.detail),
             "%.100s is statically linked and cannot load carm's runtime, so the run has its time, "
             "but no FLOPs, bytes, regions or functions; link it without -static, or count all of "
             "it with --backend perf where there are hardware counters",
             text_base_name(program));
    return link_deliver(link, &snapshot);
}
