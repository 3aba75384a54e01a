#include "cli/launch/perf_command.h"

#include <sys/param.h>
#include <unistd.h>

#include "common/base/array.h"
#include "common/base/random.h"
#include "common/base/text.h"

#define PROGRESS_PERIOD_NS (250 * NS_PER_MS)

int perf_command_prepare(struct perf_command *perf, const struct counter_request *request,
                         uint64_t run_id, uint32_t pass, uint32_t interval_ms)
{
    struct process_info *process = &perf->snapshot.process;
    int error = hardware_prepare(&perf->hardware, request, pass, NULL);

    if (error)
        return error;
    perf->interval_ns = interval_ms * NS_PER_MS;
    perf->snapshot = (struct snapshot){
        .run_id = run_id,
        .process = { .id = random_id(),
                     .pass = pass,
                     .source = "perf",
                     .events = perf->hardware.plan.set },
        .notices = &perf->caveat,
        .notice_count = *perf->hardware.caveat != '\0',
    };
    gethostname(process->host, sizeof(process->host) - 1);
    hardware_describe(&perf->hardware, "perf_event_open", process->source_reason,
                      sizeof(process->source_reason));
    perf->caveat.kind = NOTICE_CAVEAT;
    text_copy(perf->caveat.detail, sizeof(perf->caveat.detail), perf->hardware.caveat);
    return 0;
}

static uint64_t period_ns(const struct perf_command *perf)
{
    return perf->interval_ns ? perf->interval_ns : PROGRESS_PERIOD_NS;
}

int perf_command_attach(struct perf_command *perf, pid_t pid)
{
    int error = counter_group_open(&perf->group, &perf->hardware.list, GROUP_COMMAND, pid);

    if (error) {
        pmu_explain_access(error, perf->hardware.obstacle, sizeof(perf->hardware.obstacle));
        return error;
    }
    perf->last_read_ns = monotonic_ns();
    perf->next_read_ns = perf->last_read_ns + period_ns(perf);
    perf->snapshot.process.start_ns = clock_ns(CLOCK_REALTIME);
    perf->epoch_offset_ns = perf->snapshot.process.start_ns - perf->last_read_ns;
    return 0;
}

/* Without memory for a new interval, the last one grows. NULL if there is none. */
static struct row *current_row(struct perf_command *perf)
{
    if (perf->interval_ns || perf->row_count == 0) {
        struct row row = {
            .name = perf->interval_ns ? text_format("sample_%zu", perf->row_count)
                                      : strdup(WHOLE_ROW_NAME),
            .kind = perf->interval_ns ? ROW_INTERVAL : ROW_WHOLE,
            .outermost = true,
            .calls = 1,
            .first_ns = perf->last_read_ns + perf->epoch_offset_ns,
        };

        if (!row.name || ARRAY_APPEND(perf->rows, perf->row_count, row))
            free(row.name);
    }
    return perf->row_count ? &perf->rows[perf->row_count - 1] : NULL;
}

static struct row *read_counters(struct perf_command *perf)
{
    struct row *row = current_row(perf);
    uint64_t now_ns = monotonic_ns(), elapsed_ns = now_ns - perf->last_read_ns;
    uint64_t earlier_cpu_ns = perf->interval_ns ? counter_group_cpu_ns(&perf->group) : 0;

    if (!row)
        return NULL;
    if (counter_group_add_to(&perf->group, elapsed_ns, &row->totals))
        row->totals.uncounted_ns += elapsed_ns;
    row->totals.time_ns += elapsed_ns;
    row->last_ns = now_ns + perf->epoch_offset_ns;
    uint64_t cpu_ns = counter_group_cpu_ns(&perf->group) - earlier_cpu_ns;
    row->busy_cores =
        (uint32_t)MIN((cpu_ns + row->totals.time_ns / 2) / MAX(row->totals.time_ns, 1), UINT16_MAX);
    perf->last_read_ns = now_ns;
    return row;
}

static struct message next_snapshot(struct perf_command *perf, struct row *rows, size_t count)
{
    struct message message = { .type = MESSAGE_SNAPSHOT, .snapshot = perf->snapshot };

    message.snapshot.rows = rows;
    message.snapshot.row_count = count;
    perf->snapshot.sequence++;
    return message;
}

long perf_command_poll(struct perf_command *perf, struct link *link)
{
    if (milliseconds_until(perf->next_read_ns) == 0) {
        struct row *row = read_counters(perf);
        struct message news = next_snapshot(perf, row, row != NULL);

        link_tell(link, &news);
        /* A late read does not shift the ones after it. */
        while (perf->next_read_ns <= perf->last_read_ns)
            perf->next_read_ns += period_ns(perf);
    }
    return milliseconds_until(perf->next_read_ns);
}

void perf_command_stop(struct perf_command *perf, bool was_killed)
{
    read_counters(perf);
    perf->snapshot.state = was_killed ? PROCESS_VANISHED : PROCESS_EXITED;
}

int perf_command_deliver(struct perf_command *perf, struct link *link)
{
    for (size_t sent = 0; sent < perf->row_count; sent += SNAPSHOT_ROWS_MAX) {
        struct message message =
            next_snapshot(perf, perf->rows + sent, MIN(perf->row_count - sent, SNAPSHOT_ROWS_MAX));
        int result = link_deliver(link, &message.snapshot);

        if (result)
            return result;
    }
    return 0;
}

void perf_command_free(struct perf_command *perf)
{
    counter_group_close(&perf->group);
    for (size_t i = 0; i < perf->row_count; i++)
        free(perf->rows[i].name);
    free(perf->rows);
    memset(perf, 0, sizeof(*perf));
}
