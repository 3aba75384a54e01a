#include "common/store/raw_rows_reader.h"

#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "common/base/array.h"
#include "common/base/text.h"
#include "common/files/jsonl.h"
#include "common/store/call_line.h"
#include "common/store/evidence_line.h"
#include "common/store/raw_rows_layout.h"
#include "common/store/row_numbers.h"
#include "common/store/store.h"

enum { CALL_BYTES = 400 }; /* roughly, with its strings */

struct loader {
    struct run *run;
    struct run_process *process; /* that the next rows belong to */
    json_object *header;
    json_tokener *tokener;
    /* Most processes have the events of the one before, so those are parsed once. */
    char *last_ending;
    json_object *last_members;
    struct site_evidence evidence; /* of the next row, if it has any */
    bool has_evidence;
};

static uint64_t get_count(json_object *object, const char *key)
{
    return json_object_get_uint64(json_object_object_get(object, key));
}

static bool get_flag(json_object *object, const char *key)
{
    return json_object_get_boolean(json_object_object_get(object, key));
}

struct code_place code_place_get(json_object *parent)
{
    json_object *code = json_object_object_get(parent, "code");

    return (struct code_place){
        .function = (char *)json_get_text(code, "function"),
        .module = (char *)json_get_text(code, "module"),
        .source = (char *)json_get_text(code, "source"),
        .loop = (char *)json_get_text(code, "loop"),
        .inlined = (char *)json_get_text(code, "inlined"),
    };
}

static int read_event(json_object *object, struct event *event)
{
    int role = json_get_choice(object, "role", event_role_names);

    text_copy(event->name, sizeof(event->name), json_get_text(object, "name") ?: "");
    event->role = (enum event_role)role;
    event->weight = json_object_get_int(json_object_object_get(object, "weight"));
    event->precision_bits = get_count(object, "precision_bits");
    event->width_bits = get_count(object, "width_bits");
    event->is_estimate = get_flag(object, "is_estimate");
    event->omits_prefetches = get_flag(object, "omits_prefetches");
    event->most_weight = json_object_get_int(json_object_object_get(object, "most_weight"));
    event->most_width_bits = get_count(object, "most_width_bits");
    event->pass = json_object_object_get(object, "pass") ? get_count(object, "pass") : PASS_DROPPED;
    return role < 0 ? -EBADMSG : 0;
}

static int read_events(json_object *line, struct event_set *set)
{
    json_object *events = json_object_object_get(line, "events");

    set->count = json_get_length(events);
    if (set->count > EVENT_MAX)
        return -EBADMSG;
    for (size_t i = 0; i < set->count; i++) {
        if (read_event(json_object_array_get_idx(events, i), &set->events[i]))
            return -EBADMSG;
    }
    return 0;
}

static int read_process(json_object *line, struct loader *loader)
{
    struct process_info info = {
        .id = strtoull(json_get_text(line, "id") ?: "", NULL, 16),
        .pass = get_count(line, "pass"),
        .start_ns = get_count(line, "start_ns"),
        .lifetime_ns = get_count(line, "lifetime_ns"),
        .stalled_ns = get_count(line, "stalled_ns"),
        .pid = get_count(line, "pid"),
        .end_signal = get_count(line, "end_signal"),
        .sample_period_ns = get_count(line, "sample_period_ns"),
        .knows_off_cpu = get_flag(line, "knows_off_cpu"),
        .started_programs = get_flag(line, "started_programs"),
        .quota = { get_count(line, "quota_millicpus"), get_count(line, "quota_group") },
        .events = { .misses_flop_kinds = get_flag(line, "misses_flop_kinds"),
                    .assumed_access_bits = get_count(line, "assumed_access_bits"),
                    .most_access_bits = get_count(line, "most_access_bits"),
                    .widest_access_bits = get_count(line, "widest_access_bits"),
                    .declared_precision_bits = get_count(line, "declared_precision_bits") },
    };

    if (info.pass >= PASS_MAX || read_events(line, &info.events))
        return -EBADMSG;
    text_copy(info.host, sizeof(info.host), json_get_text(line, "host") ?: "");
    text_copy(info.name, sizeof(info.name), json_get_text(line, "name") ?: "");
    text_copy(info.source, sizeof(info.source), json_get_text(line, "backend") ?: "");
    loader->process = run_process(loader->run, &info);
    if (!loader->process)
        return -ENOMEM;
    /* A process's rows stand together. */
    if (loader->process->row_count)
        return -EBADMSG;
    run_seal_rows(loader->run);
    loader->process->rank = get_count(line, "rank");
    return 0;
}

static int put_row(struct loader *loader, struct row_numbers *numbers,
                   const struct code_place *place)
{
    struct run *run = loader->run;
    size_t index = run->row_count;

    if (!loader->process || !numbers->row.name ||
        numbers->event_count != loader->process->info.events->count)
        return -EBADMSG;
    numbers->row.evidence = &loader->evidence;
    numbers->row.evidence_count = loader->has_evidence;
    loader->has_evidence = false;
    int result = run_put_row(run, loader->process, &numbers->row);
    if (result)
        return result;
    if (run->row_count == index)
        return -EBADMSG;
    run->rows[index]->thread = numbers->thread;
    return place->function ? run_place_row(run, run->rows[index], place) : 0;
}

static int put_row_with_texts(struct loader *loader, struct row_numbers *numbers,
                              json_object *texts)
{
    const struct code_place place = code_place_get(texts);

    numbers->row.name = (char *)json_get_text(texts, "region");
    numbers->row.instructions =
        json_object_get_uint64(json_object_object_get(texts, "instructions"));
    return put_row(loader, numbers, &place);
}

/* The members of a line's object up to `end`, or NULL. The caller puts it. */
static json_object *parse_members(json_tokener *tokener, const char *line, const char *end)
{
    if (end - line > INT_MAX)
        return NULL;
    json_tokener_reset(tokener);
    json_object_put(json_tokener_parse_ex(tokener, line, (int)(end - line)));
    if (json_tokener_get_error(tokener) != json_tokener_continue)
        return NULL;
    return json_tokener_parse_ex(tokener, "}", 1);
}

/* False unless the text is a name without escapes, and its closing quote. */
static bool copy_plain_name(const char *text, const char *end, char name[REGION_NAME_MAX + 1])
{
    size_t length = (size_t)(end - text) - 1;

    if (length > REGION_NAME_MAX || memchr(text, '"', length + 1) != end - 1 ||
        memchr(text, '\\', length))
        return false;
    *(char *)mempcpy(name, text, length) = '\0';
    return true;
}

static int read_own_row(const char *line, const char *end, struct loader *loader)
{
    struct row_numbers numbers;
    const char *texts_end = row_numbers_parse(line, end, &numbers);
    char name[REGION_NAME_MAX + 1];

    if (!texts_end)
        return JSONL_NOT_TAKEN;
    if (copy_plain_name(line + strlen(ROW_PREFIX), texts_end, name)) {
        numbers.row.name = name;
        return put_row(loader, &numbers, &(struct code_place){ 0 });
    }
    json_object *texts = parse_members(loader->tokener, line, texts_end);
    int result = texts ? put_row_with_texts(loader, &numbers, texts) : JSONL_NOT_TAKEN;
    json_object_put(texts);
    return result;
}

/* An object of the one member from the comma at `text` to the end of the line, or NULL. Borrowed
 * until the next call. */
static json_object *parse_ending(struct loader *loader, const char *text, const char *end)
{
    size_t length = (size_t)(end - text);
    char *last = loader->last_ending;

    if (last && strlen(last) == length && memcmp(last + 1, text + 1, length - 1) == 0)
        return loader->last_members;
    free(last);
    json_object_put(loader->last_members);
    loader->last_members = NULL;
    last = loader->last_ending = strndup(text, length);
    if (!last)
        return NULL;
    *last = '{';
    json_tokener_reset(loader->tokener);
    json_object *members = json_tokener_parse_ex(loader->tokener, last, -1);
    if (members && json_tokener_get_parse_end(loader->tokener) == length &&
        json_object_object_length(members) == 1)
        loader->last_members = members;
    else
        json_object_put(members);
    return loader->last_members;
}

static int read_own_process(const char *line, const char *end, struct loader *loader)
{
    const char *ending = memmem(line, (size_t)(end - line), EVENTS_PREFIX, strlen(EVENTS_PREFIX));
    json_object *last_members = ending ? parse_ending(loader, ending, end) : NULL;
    json_object *members = last_members ? parse_members(loader->tokener, line, ending) : NULL;

    if (!members)
        return JSONL_NOT_TAKEN;
    json_put(members, "events", json_object_get(json_object_object_get(last_members, "events")));
    int result = read_process(members, loader);
    json_object_put(members);
    return result;
}

/* Lines as carm wrote them need json-c for only a small part. */
static int read_own_line(const char *line, const char *end, void *loader)
{
    if (text_starts_with(line, ROW_PREFIX))
        return read_own_row(line, end, loader);
    if (text_starts_with(line, PROCESS_PREFIX))
        return read_own_process(line, end, loader);
    return JSONL_NOT_TAKEN;
}

static int read_header(json_object *line, struct loader *loader)
{
    uint64_t version = get_count(line, "version");

    if (version > RAW_ROWS_VERSION)
        return -EPROTONOSUPPORT;
    if (version == 0 || loader->header)
        return -EBADMSG;
    loader->header = json_object_get(line);
    loader->run->missing_ranks = get_count(line, "missing_ranks");
    loader->run->lacks_processes = get_flag(line, "lacks_processes");
    return 0;
}

static int read_line(json_object *line, void *context)
{
    enum { RUN, PROCESS, ROW, SITE, EVIDENCE, CALL };
    static const char *const types[] = {
        "run", "process", "row", "site", "evidence", "call", NULL
    };
    struct loader *loader = context;
    struct row_numbers numbers;

    switch (json_get_choice(line, "type", types)) {
    case RUN:
        return read_header(line, loader);
    case PROCESS:
        return read_process(line, loader);
    case ROW:
    case SITE:
        if (row_numbers_from_json(line, &numbers))
            return -EBADMSG;
        return put_row_with_texts(loader, &numbers, line);
    case CALL:
        loader->run->bytes += CALL_BYTES;
        return call_take(line, &loader->run->call_graph);
    case EVIDENCE:
        evidence_get(line, &loader->evidence);
        loader->has_evidence = true;
        return 0;
    default:
        return 0;
    }
}

static int compare_numbers(const void *left, const void *right)
{
    return COMPARE(*(const uint64_t *)left, *(const uint64_t *)right);
}

/* Whether the first pass has as many ranks and threads as the run's metadata. Returns 0, -EBADMSG
 * or -ENOMEM. */
static int check_threads(const struct run *run, json_object *metadata)
{
    uint64_t *keys = NULL, ranks = 0, threads = 0;
    size_t count = 0;

    for (size_t i = 0; i < run->row_count; i++) {
        const struct run_row *row = run->rows[i];
        uint64_t key = (uint64_t)row->process->rank << 32 | row->thread;

        if (row->row.kind == ROW_CODE || row->process->info.pass != 0 ||
            (count && keys[count - 1] == key))
            continue;
        if (ARRAY_APPEND(keys, count, key)) {
            free(keys);
            return -ENOMEM;
        }
    }
    if (count)
        qsort(keys, count, sizeof(*keys), compare_numbers);
    for (size_t i = 0; i < count; i++) {
        ranks += i == 0 || keys[i] >> 32 != keys[i - 1] >> 32;
        threads += i == 0 || keys[i] != keys[i - 1];
    }
    free(keys);
    if (ranks < get_count(metadata, "num_ranks") || threads < get_count(metadata, "total_threads"))
        return -EBADMSG;
    return 0;
}

/* A run has a record only if each row of its first pass has a twin in every other. */
static bool has_equal_passes(const struct run *run, uint32_t passes)
{
    size_t counts[PASS_MAX] = { 0 };

    for (size_t i = 0; i < run->row_count; i++)
        counts[run->rows[i]->process->info.pass] += run->rows[i]->row.kind != ROW_CODE;
    for (uint32_t pass = 1; pass < passes; pass++) {
        if (counts[pass] != counts[0])
            return false;
    }
    return true;
}

static int check_whole(const struct loader *loader, uint64_t passes)
{
    const struct run *run = loader->run;

    if (passes < 1 || passes > PASS_MAX || !loader->process || loader->process->row_count == 0)
        return -EBADMSG;
    if (get_count(loader->header, "call_count") > run->call_graph.count)
        return -EBADMSG;
    if (json_object_object_get(loader->header, "row_count"))
        return get_count(loader->header, "row_count") == run->row_count ? 0 : -EBADMSG;
    if (passes > 1 && !has_equal_passes(run, (uint32_t)passes))
        return -EBADMSG;
    return check_threads(run, json_object_object_get(loader->header, "metadata"));
}

/* As jsonl_read_path, with fewer and larger reads. */
static int read_lines(const char *path, struct jsonl_reader *reader)
{
    enum { BUFFER_SIZE = 128 << 10 };
    FILE *file = fopen(path, "re");

    if (!file)
        return -errno;
    char *buffer = malloc(BUFFER_SIZE);
    if (buffer)
        setvbuf(file, buffer, _IOFBF, BUFFER_SIZE);
    int result = jsonl_read_on(file, reader);
    fclose(file);
    free(buffer);
    return result;
}

int raw_rows_load(const char *path, struct run *run, uint32_t *passes)
{
    struct loader loader = { .run = run, .tokener = json_tokener_new() };
    struct jsonl_reader reader = { .visit = read_line,
                                   .shortcut = read_own_line,
                                   .context = &loader };

    if (!loader.tokener)
        return -ENOMEM;
    int result = read_lines(path, &reader);
    uint64_t pass_count = get_count(loader.header, "passes");
    if (result == 0)
        result = reader.bad_lines ? -EBADMSG : check_whole(&loader, pass_count);
    *passes = (uint32_t)pass_count;
    run_seal_rows(run);
    json_tokener_free(loader.tokener);
    json_object_put(loader.header);
    json_object_put(loader.last_members);
    free(loader.last_ending);
    return result;
}

static int keep_first_line(json_object *line, void *kept)
{
    *(json_object **)kept = json_object_get(line);
    return -ECANCELED;
}

json_object *raw_rows_read_header(const char *path)
{
    json_object *header = NULL;

    jsonl_read_path(path, &(struct jsonl_reader){ .visit = keep_first_line, .context = &header });
    return header;
}
