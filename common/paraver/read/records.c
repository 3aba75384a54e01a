#include "common/paraver/read/records.h"

#include <errno.h>
#include <inttypes.h>
#include <sys/param.h>

#include "common/paraver/read/bursts.h"
#include "common/paraver/read/digits.h"
#include "common/paraver/read/header.h"

enum { LINES_PER_PROGRESS = 1 << 15 };

struct reader {
    struct prv_lines *lines;
    const struct prv_event_types *types;
    struct prv_trace *trace;
    struct prv_builder *builder;
    uint64_t unit_ns, time_max;
    uint64_t last_event_ns, longest_silence_ns;
    uint64_t negative_counts;
    bool is_cut;
};

/* Where and when an event record happened. */
struct origin {
    uint64_t application, task, thread, time_ns;
};

static int damaged(const struct reader *reader, const char *at)
{
    return PRV_BAD_LINE(reader->lines,
                        "the record is damaged at column %td, near '%.20s'; copy or merge the "
                        "trace again",
                        at - reader->lines->text + 1, at);
}

static int open_thread(struct reader *reader, const struct origin *origin,
                       struct prv_open_thread **open)
{
    int64_t ordinal =
        prv_layout_find(&reader->trace->layout, origin->application, origin->task, origin->thread);
    struct prv_thread_id id = { (uint32_t)origin->application, (uint32_t)origin->task,
                                (uint32_t)origin->thread };

    if (ordinal < 0)
        return PRV_BAD_LINE(reader->lines,
                            "the header declares no thread %" PRIu64 ".%" PRIu64 ".%" PRIu64
                            "; merge the trace again",
                            origin->application, origin->task, origin->thread);
    *open = prv_builder_thread(reader->builder, (uint32_t)ordinal, id);
    if (!*open)
        return -ENOMEM;
    if (origin->time_ns < (*open)->time_ns)
        return PRV_BAD_LINE(reader->lines, "this thread's time runs backwards; merge the trace "
                                           "again, or sort its records by time");
    if (origin->time_ns == (*open)->time_ns)
        return 0;
    return prv_builder_advance(reader->builder, *open, origin->time_ns);
}

static bool take_origin(struct reader *reader, const char **at, struct origin *origin)
{
    uint64_t cpu, time;

    if (!prv_take_field(at, &cpu) || !prv_take_field(at, &origin->application) ||
        !prv_take_field(at, &origin->task) || !prv_take_field(at, &origin->thread) ||
        !prv_take_field(at, &time) || time > reader->time_max)
        return false;
    origin->time_ns = time * reader->unit_ns;
    if (origin->time_ns > reader->last_event_ns) {
        reader->longest_silence_ns =
            MAX(reader->longest_silence_ns, origin->time_ns - reader->last_event_ns);
        reader->last_event_ns = origin->time_ns;
    }
    return true;
}

static int read_event(struct reader *reader)
{
    const char *at = reader->lines->text + 1, *end = at + reader->lines->length - 1;
    struct prv_open_thread *open = NULL;
    struct origin origin;

    if (!take_origin(reader, &at, &origin))
        return damaged(reader, at);
    do {
        uint64_t type, value;

        if (!prv_take_field(&at, &type) || !prv_take(&at, ':'))
            return damaged(reader, at);
        bool is_negative = prv_take(&at, '-');
        if (!prv_take_number(&at, &value))
            return damaged(reader, at);
        int meaning = prv_type_meaning(reader->types, type);
        if (meaning == PRV_NO_COUNTER)
            continue;
        int result = open ? 0 : open_thread(reader, &origin, &open);
        if (result)
            return result;
        if (meaning == PRV_SET_CHANGE) {
            reader->trace->counter_set_events++;
            prv_thread_change_set(open, value);
            continue;
        }
        /* Some writers print a negative difference as unsigned. */
        is_negative |= value > INT64_MAX;
        reader->negative_counts += is_negative;
        prv_thread_read_counter(open, meaning, is_negative ? 0 : value);
    } while (*at == ':');
    return at == end || at + strspn(at, " \t") == end ? 0 : damaged(reader, at);
}

static int read_record(struct reader *reader)
{
    const char *text = reader->lines->text;

    if (*text == '#') {
        reader->is_cut |= strstr(text, ":CUTTER:") != NULL;
        return 0;
    }
    switch (*text && text[1] == ':' ? *text : '\0') {
    case '1':
        reader->trace->state_lines++;
        return 0;
    case '2':
        reader->trace->event_lines++;
        return read_event(reader);
    case '3':
        reader->trace->message_lines++;
        return 0;
    case '4':
    case 'c':
    case 'C':
    case 'i':
    case 'I':
        return 0;
    default:
        return strspn(text, " \t") == reader->lines->length ? 0 : damaged(reader, text);
    }
}

static void warn_of_counts(const struct reader *reader)
{
    struct prv_messages *messages = reader->lines->messages;
    const struct prv_builder *builder = reader->builder;
    /* Without sets, a counter that a burst lacks has counted nothing. */
    bool splits_flops = builder->flop_kinds_vary && reader->trace->counter_set_events;

    if (reader->negative_counts)
        PRV_WARN(messages,
                 "%" PRIu64 " counter readings are negative and were left out; trace again if "
                 "those bursts matter",
                 reader->negative_counts);
    if (splits_flops)
        PRV_WARN(messages,
                 "the counter sets hold different FLOP counters, so a burst may have only "
                 "part of its FLOPs; trace again with all of them in one set");
    if (builder->lacks_loads_or_stores)
        PRV_WARN(messages, "loads and stores are not both counted, so bytes read low and "
                           "intensities high; trace again with both in one counter set");
    if (reader->negative_counts || splits_flops || builder->lacks_loads_or_stores)
        reader->trace->quality |= QUALITY_PARTIAL;
}

static void warn_of_times(const struct reader *reader)
{
    const struct prv_trace *trace = reader->trace;

    if (reader->is_cut && trace->burst_count)
        PRV_WARN(reader->lines->messages,
                 "this is a cut trace, so each thread's first burst may count work from before "
                 "the cut; leave it out with the time window");
    /* A file that was cut between two lines shows only by falling silent. */
    if (!(trace->quality & QUALITY_INCOMPLETE) &&
        trace->end_ns - reader->last_event_ns > reader->longest_silence_ns)
        PRV_WARN(
            reader->lines->messages,
            "the events of %s stop at %.6g s of %.6g s, so it may be truncated; if so, copy or "
            "merge the trace again",
            reader->lines->path, (double)reader->last_event_ns / 1e9, (double)trace->end_ns / 1e9);
}

static int read_all(struct reader *reader, const struct prv_load_options *options)
{
    struct prv_lines *lines = reader->lines;
    int result;

    /* A last line without its end may have lost digits, so it is never read. */
    while ((result = prv_lines_next(lines)) > 0 && !lines->lacks_newline) {
        result = read_record(reader);
        if (result == 0 && lines->number % LINES_PER_PROGRESS == 0 && options->progress)
            result = options->progress(prv_lines_share_read(lines), options->context);
        if (result)
            return result;
    }
    if (result < 0)
        return result;
    bool is_truncated = lines->lacks_newline || lines->lacks_gzip_tail;
    if (is_truncated)
        reader->trace->quality |= QUALITY_INCOMPLETE;
    reader->trace->end_ns = MAX(reader->trace->duration_ns, reader->last_event_ns);
    /* The lost lines may have held more readings of the last time. */
    return prv_builder_finish(reader->builder, is_truncated ? reader->last_event_ns : UINT64_MAX);
}

int prv_records_read(struct prv_lines *lines, uint64_t unit_ns, const struct prv_event_types *types,
                     const struct prv_load_options *options, struct prv_trace *trace)
{
    struct reader reader = {
        .lines = lines,
        .types = types,
        .trace = trace,
        .builder = prv_builder_new(trace, types->named_counters, &options->declared),
        .unit_ns = unit_ns,
        .time_max = PRV_TIME_MAX_NS / unit_ns,
    };
    int result = reader.builder ? read_all(&reader, options) : -ENOMEM;

    if (result == 0) {
        warn_of_counts(&reader);
        warn_of_times(&reader);
    }
    prv_builder_free(reader.builder);
    if (result == -ENOMEM || result == -EOVERFLOW)
        return PRV_FAIL(lines->messages, result,
                        "%s has more bursts than fit in memory; cut or filter it in Paraver",
                        lines->path);
    return result;
}
