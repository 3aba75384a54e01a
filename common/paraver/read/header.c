#include "common/paraver/read/header.h"

#include "common/base/array.h"
#include "common/paraver/read/digits.h"

/* The most threads, tasks, nodes or communicators. */
enum { COUNT_MAX = 1 << 24 };

/* The parsers return 0, -EINVAL for bad syntax, -E2BIG for an absurd size, or -ENOMEM. */
static int take_count(const char **at, uint64_t *count)
{
    if (!prv_take_number(at, count))
        return -EINVAL;
    return *count > COUNT_MAX ? -E2BIG : 0;
}

static int take_duration(const char **at, struct prv_trace *trace, uint64_t *unit_ns)
{
    static const struct {
        const char *suffix;
        uint64_t ns;
    } units[] = { { "_ns:", 1 }, { "_us:", 1000 }, { "_ms:", 1000000 }, { ":", 1000 } };
    uint64_t duration;

    if (!prv_take_field(at, &duration))
        return -EINVAL;
    for (size_t i = 0; i < ARRAY_LENGTH(units); i++) {
        if (!text_starts_with(*at, units[i].suffix))
            continue;
        *at += strlen(units[i].suffix);
        *unit_ns = units[i].ns;
        trace->duration_ns = duration * units[i].ns;
        return duration > PRV_TIME_MAX_NS / units[i].ns ? -E2BIG : 0;
    }
    return -EINVAL;
}

static int take_nodes(const char **at)
{
    uint64_t count;
    int result = take_count(at, &count);

    if (result == 0 && prv_take(at, '(')) {
        *at += strspn(*at, "0123456789,");
        return prv_take(at, ')') ? 0 : -EINVAL;
    }
    return result;
}

/* Both arrays end in an entry for what comes next, so they are one longer than their counts. */
static int append_entry(uint32_t **entries, size_t length, uint32_t value)
{
    return ARRAY_APPEND(*entries, length, value);
}

static int take_task(const char **at, struct prv_layout *layout)
{
    uint64_t threads, node;
    int result = take_count(at, &threads);

    if (result)
        return result;
    if (!prv_take_field(at, &node))
        return -EINVAL;
    if (layout->thread_count + threads > COUNT_MAX || layout->task_count == COUNT_MAX)
        return -E2BIG;
    layout->thread_count += (uint32_t)threads;
    return append_entry(&layout->first_thread, ++layout->task_count, layout->thread_count);
}

static int take_application(const char **at, struct prv_layout *layout)
{
    uint64_t tasks = 0;
    int result = take_count(at, &tasks);

    for (uint64_t task = 0; result == 0 && task < tasks; task++) {
        if (!prv_take(at, task ? ',' : '('))
            return -EINVAL;
        result = take_task(at, layout);
    }
    if (result)
        return result;
    if (!prv_take(at, ')'))
        return -EINVAL;
    return append_entry(&layout->first_task, ++layout->application_count, layout->task_count);
}

/* Extrae writes a count of communicators after the last application, or after each. */
static int skip_communicator_count(const char **at)
{
    const char *ahead = *at;
    uint64_t count;

    if (!(prv_take(&ahead, ',') || prv_take(&ahead, ':')) || !prv_take_number(&ahead, &count) ||
        *ahead == '(')
        return 0;
    *at = ahead;
    return count > COUNT_MAX ? -E2BIG : 0;
}

static int take_applications(const char **at, struct prv_layout *layout)
{
    uint64_t count = 0;
    int result = prv_take(at, ':') ? take_count(at, &count) : -EINVAL;

    if (result)
        return result;
    if (append_entry(&layout->first_task, 0, 0) || append_entry(&layout->first_thread, 0, 0))
        return -ENOMEM;
    for (uint64_t i = 0; i < count; i++) {
        if (!prv_take(at, ':') && !prv_take(at, ','))
            return -EINVAL;
        result = take_application(at, layout);
        if (result)
            return result;
        result = skip_communicator_count(at);
        if (result)
            return result;
    }
    bool has_more_text = (*at)[strspn(*at, ":, \t")] != '\0';
    return has_more_text || count == 0 ? -EINVAL : 0;
}

/* All that follows the date. */
static int take_fields(const char **at, struct prv_trace *trace, uint64_t *unit_ns)
{
    if (!prv_take(at, ')'))
        return -EINVAL;
    int result = take_duration(at, trace, unit_ns);
    if (result)
        return result;
    result = take_nodes(at);
    if (result)
        return result;
    return take_applications(at, &trace->layout);
}

int prv_header_read(struct prv_lines *lines, struct prv_trace *trace, uint64_t *unit_ns)
{
    int result = prv_lines_next(lines);

    if (result < 0)
        return result;
    if (result == 0)
        return PRV_FAIL(lines->messages, -EINVAL,
                        "%s is empty or truncated; copy or merge the trace again", lines->path);
    if (text_starts_with(lines->text, "new format"))
        return PRV_BAD_LINE(lines, "Paraver's 'new format' is not supported; merge the trace "
                                   "with mpi2prv, which writes the usual one");
    if (!text_starts_with(lines->text, "#Paraver"))
        return PRV_BAD_LINE(lines, "a trace starts with '#Paraver', and this file does not; name "
                                   "a .prv or .prv.gz file");
    if (lines->lacks_newline)
        return PRV_BAD_LINE(lines, "the file is truncated inside its header; copy or merge the "
                                   "trace again");
    const char *at = strchrnul(lines->text, ')');
    result = take_fields(&at, trace, unit_ns);
    if (result == -E2BIG)
        return PRV_BAD_LINE(lines,
                            "the header claims an absurd size before column %td (the limits are %d "
                            "threads, tasks or nodes, and 146 years); merge the trace again",
                            at - lines->text + 1, COUNT_MAX);
    if (result == -EINVAL)
        return PRV_BAD_LINE(
            lines,
            "the header is damaged at column %td: it should read #Paraver (DATE):"
            "END_ns:NODES:APPLICATIONS:TASKS(THREADS:NODE,...); merge the trace again",
            at - lines->text + 1);
    return result;
}
