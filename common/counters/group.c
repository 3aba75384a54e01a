#include "common/counters/group.h"

#include <errno.h>
#include <linux/perf_event.h>
#include <sys/ioctl.h>
#include <sys/param.h>
#include <sys/syscall.h>
#include <unistd.h>

static int open_counter(const struct counter_code *code, enum group_scope scope, pid_t id,
                        int leader)
{
    bool is_command = scope == GROUP_COMMAND;
    struct perf_event_attr attributes = {
        .size = sizeof(attributes),
        .type = code->type,
        .config = code->config,
        .config1 = code->config1,
        /* Older kernels cannot read an inherited group in one go. */
        .read_format = PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING |
                       (is_command ? 0 : PERF_FORMAT_GROUP),
        .disabled = leader < 0 || is_command,
        .pinned = leader < 0 && scope == GROUP_PROBE,
        .inherit = is_command,
        .enable_on_exec = is_command,
        .exclude_kernel = true,
        .exclude_hv = true,
    };

    return (int)syscall(SYS_perf_event_open, &attributes, (long)id, -1L, (long)leader,
                        PERF_FLAG_FD_CLOEXEC);
}

int counter_group_open(struct counter_group *group, const struct counter_list *list,
                       enum group_scope scope, pid_t id)
{
    *group = (struct counter_group){ .list = list, .scope = scope };
    while (group->open_count < list->count) {
        int leader = group->open_count ? group->fds[0] : -1;
        int fd = open_counter(&list->codes[group->open_count], scope, id, leader);

        if (fd < 0)
            break;
        if (leader < 0)
            group->guard = counter_guard_for(fd);
        group->fds[group->open_count++] = fd;
    }
    if (group->open_count == list->count && (scope == GROUP_COMMAND || !list->count ||
                                             ioctl(group->fds[0], PERF_EVENT_IOC_ENABLE, 0) == 0))
        return 0;
    int error = errno;
    counter_group_close(group);
    return -error;
}

void counter_group_close(struct counter_group *group)
{
    bool are_ours = counter_guard_holds(&group->guard);

    while (are_ours && group->open_count > 0)
        close(group->fds[--group->open_count]);
    *group = (struct counter_group){ 0 };
}

static int read_counts(const struct counter_group *group, struct raw_count counts[EVENT_MAX])
{
    struct {
        uint64_t count, enabled_ns, running_ns, values[EVENT_MAX];
    } all;

    if (group->scope == GROUP_COMMAND) {
        for (size_t i = 0; i < group->open_count; i++) {
            if (read(group->fds[i], &counts[i], sizeof(counts[i])) != sizeof(counts[i]))
                return -EIO;
        }
        return 0;
    }
    if (read(group->fds[0], &all, sizeof(all)) !=
        (ssize_t)((3 + group->open_count) * sizeof(uint64_t)))
        return -EIO;
    for (size_t i = 0; i < group->open_count; i++)
        counts[i] = (struct raw_count){ all.values[i], all.enabled_ns, all.running_ns };
    return 0;
}

static uint64_t scale(uint64_t value, uint64_t numerator, uint64_t denominator)
{
    return (uint64_t)((unsigned __int128)value * numerator / denominator);
}

int counter_group_add_to(struct counter_group *group, uint64_t elapsed_ns, struct reading *totals)
{
    struct raw_count counts[EVENT_MAX];
    uint64_t uncounted_ns = 0, scaled_ns = 0;

    if (group->open_count == 0 || read_counts(group, counts) != 0)
        return -EIO;
    for (size_t i = 0; i < group->open_count; i++) {
        uint64_t value = counts[i].value - group->last[i].value;
        uint64_t enabled_ns = counts[i].enabled_ns - group->last[i].enabled_ns;
        uint64_t running_ns = counts[i].running_ns - group->last[i].running_ns;

        if (running_ns < enabled_ns) {
            uint64_t missed_ns = scale(elapsed_ns, enabled_ns - running_ns, enabled_ns);

            if (running_ns == 0 || group->list->is_hybrid) {
                uncounted_ns = MAX(uncounted_ns, missed_ns);
            } else {
                scaled_ns = MAX(scaled_ns, missed_ns);
                value = scale(value, enabled_ns, running_ns);
            }
        }
        totals->events[group->list->slots[i]] += value;
        group->last[i] = counts[i];
    }
    totals->uncounted_ns += uncounted_ns;
    totals->scaled_ns += scaled_ns;
    return 0;
}

struct counter_guard counter_guard_for(int fd)
{
    struct counter_guard guard = { .fd = fd };

    guard.has_id = fd >= 0 && ioctl(fd, PERF_EVENT_IOC_ID, &guard.id) == 0;
    return guard;
}

bool counter_guard_holds(const struct counter_guard *guard)
{
    uint64_t id;

    return !guard->has_id || (ioctl(guard->fd, PERF_EVENT_IOC_ID, &id) == 0 && id == guard->id);
}
