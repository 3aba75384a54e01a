#include "common/paraver/read/labels.h"

#include <ctype.h>
#include <inttypes.h>

#include "common/base/array.h"
#include "common/paraver/read/digits.h"
#include "common/paraver/read/lines.h"

enum { SET_CHANGE_TYPE = 41999999, NAMED_TYPES_MAX = PRV_TYPE_SLOTS / 2 };

struct pcf {
    struct prv_event_types *types;
    uint64_t declared_by_type; /* counters whose usual type has a label without a name */
    uint64_t type_is_taken;    /* those whose usual type has another name */
};

static void add_type(struct prv_event_types *types, uint32_t type, int meaning)
{
    struct prv_type_slot *slot = &types->slots[prv_type_slot(types, type)];

    types->count += !slot->type;
    *slot = (struct prv_type_slot){ type, meaning };
}

static bool take_number_and_blanks(const char **at, uint64_t *number)
{
    if (!prv_take_number(at, number) || !isblank((unsigned char)**at))
        return false;
    *at += strspn(*at, " \t");
    return true;
}

/* A label is "NAME [text]", "NAME ([text])", "(NAME) text" or text alone. */
static void read_declaration(struct pcf *pcf, const char *at)
{
    uint64_t gradient, type;

    if (!take_number_and_blanks(&at, &gradient) || !take_number_and_blanks(&at, &type) ||
        type == 0 || type > UINT32_MAX)
        return;
    prv_take(&at, '(');
    size_t length = strcspn(at, " \t()[");
    int counter = prv_counter_find(at, length);
    if (counter != PRV_NO_COUNTER) {
        add_type(pcf->types, (uint32_t)type, counter);
        pcf->types->named_counters |= UINT64_C(1) << counter;
        return;
    }
    bool is_name = strcspn(at, "_:") < length;
    for (int i = 0; i < PRV_COUNTER_COUNT; i++) {
        if (prv_counter_usual_type(i) != type)
            continue;
        if (is_name)
            pcf->type_is_taken |= UINT64_C(1) << i;
        else
            pcf->declared_by_type |= UINT64_C(1) << i;
    }
}

static void fall_back_on_usual_types(const struct pcf *pcf)
{
    struct prv_event_types *types = pcf->types;

    for (int i = 0; i < PRV_COUNTER_COUNT; i++) {
        uint32_t type = prv_counter_usual_type(i);
        uint64_t bit = UINT64_C(1) << i;

        if (!type || ((types->named_counters | pcf->type_is_taken) & bit) ||
            prv_type_meaning(types, type) != PRV_NO_COUNTER)
            continue;
        add_type(types, type, i);
        types->named_counters |= pcf->declared_by_type & bit;
    }
}

int prv_pcf_read(const char *path, struct prv_event_types *types, struct prv_messages *messages)
{
    struct pcf pcf = { .types = types };
    struct prv_lines lines;
    bool in_types = false;

    *types = (struct prv_event_types){ 0 };
    for (size_t i = 0; i < PRV_TYPE_SLOTS; i++)
        types->slots[i].meaning = PRV_NO_COUNTER;
    int result = prv_lines_open(&lines, path, messages);
    if (result)
        return PRV_FAIL(messages, result,
                        "cannot read %s, which names the trace's counters: %s; put the .pcf file "
                        "that Extrae wrote beside the trace, under that name",
                        path, strerror(-result));
    while (types->count < NAMED_TYPES_MAX && (result = prv_lines_next(&lines)) > 0) {
        const char *text = prv_trim(lines.text);

        if (isupper((unsigned char)*text) && !text_starts_with(text, "PRECISION"))
            in_types = text_starts_with(text, "EVENT_TYPE");
        else if (in_types)
            read_declaration(&pcf, text);
    }
    if (result > 0)
        result = PRV_BAD_LINE(&lines,
                              "%d event types claim to be FLOP or memory counters; use the .pcf "
                              "file that Extrae wrote",
                              NAMED_TYPES_MAX);
    prv_lines_close(&lines);
    fall_back_on_usual_types(&pcf);
    add_type(types, SET_CHANGE_TYPE, PRV_SET_CHANGE);
    return result;
}

static int read_thread_names(struct prv_lines *lines, struct prv_trace *trace)
{
    static const char heading[] = "LEVEL THREAD SIZE ";
    uint64_t size = 0;
    int result;

    do {
        result = prv_lines_next(lines);
        if (result <= 0)
            return result;
    } while (!text_starts_with(lines->text, heading));
    const char *at = prv_trim(lines->text + strlen(heading));
    if (!prv_take_number(&at, &size) || size != trace->layout.thread_count)
        return PRV_BAD_LINE(lines, "the trace has %" PRIu32 " threads; use its own .row file",
                            trace->layout.thread_count);
    for (size_t ordinal = 0, named = 0; named < trace->thread_count; ordinal++) {
        result = prv_lines_next(lines);
        if (result < 0)
            return result;
        if (result == 0)
            return PRV_BAD_LINE(lines, "the names stop early; copy the file again");
        if (trace->threads[named].ordinal == ordinal)
            trace->threads[named++].name = strdup(prv_trim(lines->text));
    }
    return 0;
}

void prv_row_read(const char *path, struct prv_trace *trace, struct prv_messages *messages)
{
    struct prv_messages own = { 0 };
    struct prv_lines lines;
    int result = prv_lines_open(&lines, path, &own);

    if (result == 0) {
        result = read_thread_names(&lines, trace);
        prv_lines_close(&lines);
    } else if (result != -ENOENT) {
        prv_note_error(&own, text_format("cannot read %s: %s; check the file's permissions", path,
                                         strerror(-result)));
    }
    if (result && result != -ENOENT)
        PRV_WARN(messages, "threads go by their numbers: %s", prv_error_text(&own, result));
    prv_messages_clear(&own);
}
