#include "daemon/collector/record_id.h"

#include <sys/param.h>

#include "common/base/array.h"
#include "common/base/text.h"
#include "common/files/jsonl.h"
#include "common/store/raw_rows_reader.h"
#include "common/store/stored_runs.h"

/* How much of one process a run holds. */
struct holding {
    uint64_t process_id;
    uint64_t last_ns; /* of its rows */
    bool has_regions;
    bool is_omitted; /* the run took it in, and has no use for its rows */
};

struct holdings {
    struct holding *items;
    size_t count;
};

static int compare_holdings(const void *left, const void *right)
{
    const struct holding *a = left, *b = right;

    return COMPARE(a->process_id, b->process_id);
}

static int add_omitted(struct holdings *holdings, uint64_t process_id)
{
    const struct holding holding = { .process_id = process_id, .is_omitted = true };

    return ARRAY_APPEND(holdings->items, holdings->count, holding);
}

/* Adds the run's processes to those that are there, and sorts them. */
static int add_holdings(struct holdings *holdings, const struct run *run)
{
    for (size_t i = 0; i < run->process_count; i++) {
        const struct run_process *process = run->processes[i];

        if (run_omits(run, process) && add_omitted(holdings, process->info.id))
            return -ENOMEM;
    }
    for (size_t i = 0; i < run->row_count; i++) {
        const struct run_process *process = run->rows[i]->process;
        const struct holding first = { .process_id = process->info.id,
                                       .has_regions = process->has_regions };

        if ((i == 0 || process != run->rows[i - 1]->process) &&
            ARRAY_APPEND(holdings->items, holdings->count, first))
            return -ENOMEM;
        struct holding *holding = &holdings->items[holdings->count - 1];
        holding->last_ns = MAX(holding->last_ns, run->rows[i]->row.last_ns);
    }
    if (holdings->count)
        qsort(holdings->items, holdings->count, sizeof(struct holding), compare_holdings);
    return 0;
}

static bool has_all_of(const struct holdings *whole, const struct holdings *part)
{
    for (size_t i = 0; i < part->count; i++) {
        const struct holding *wanted = &part->items[i];

        if (wanted->is_omitted)
            continue;
        if (whole->count == 0)
            return false;
        const struct holding *held =
            bsearch(wanted, whole->items, whole->count, sizeof(*held), compare_holdings);
        if (!held)
            return false;
        /* A process that was stored while it ran may have done more since. */
        if (held->is_omitted ? wanted->has_regions : held->last_ns < wanted->last_ns)
            return false;
    }
    return true;
}

/* What a machine's folder has under one id. */
struct earlier_run {
    struct holdings holdings;
    bool is_complete;
};

static int read_earlier_run(const char *path, struct earlier_run *earlier)
{
    json_object *header = raw_rows_read_header(path);
    json_object *omitted = json_object_object_get(header, "omitted_processes");
    json_object *metadata = json_object_object_get(header, "metadata");
    struct run run = { 0 };
    int result = raw_rows_load(path, &run, &(uint32_t){ 0 });

    earlier->is_complete = json_object_get_boolean(json_object_object_get(metadata, "complete"));
    for (size_t i = 0; result == 0 && i < json_get_length(omitted); i++) {
        const char *id = json_object_get_string(json_object_array_get_idx(omitted, i));

        result = add_omitted(&earlier->holdings, strtoull(id ?: "", NULL, 16));
    }
    if (result == 0)
        result = add_holdings(&earlier->holdings, &run);
    run_clear(&run);
    json_object_put(header);
    return result;
}

static int stop_at_record(json_object *record, void *wanted)
{
    const char *id = json_get_text(json_object_object_get(record, "metadata"), "run_id");

    return id && strcmp(id, wanted) == 0 ? -EEXIST : 0;
}

/* Returns -EEXIST if there is a record of that id, 0 if there is none, or another -errno. */
static int find_record(const char *folder, uint64_t id)
{
    char *path = text_format("%s/" APPLICATIONS_FILE, folder);
    char wanted[17];

    if (!path)
        return -ENOMEM;
    snprintf(wanted, sizeof(wanted), RUN_ID_FORMAT, id);
    int result = jsonl_read(path, stop_at_record, wanted, &(size_t){ 0 });
    free(path);
    return result == -ENOENT ? 0 : result;
}

/* Returns as try_id does. */
static int compare_with_earlier(const struct live_run *live, const struct earlier_run *earlier,
                                const char *folder, uint64_t id)
{
    struct holdings holdings = { 0 };
    int result = add_holdings(&holdings, &live->run);
    bool is_part = result == 0 && has_all_of(&earlier->holdings, &holdings);
    bool is_whole = result == 0 && has_all_of(&holdings, &earlier->holdings);

    free(holdings.items);
    if (result)
        return result;
    /* The same rows can come with the news of how their command ended. */
    if (is_whole && (!is_part || (live->has_closing && !earlier->is_complete)))
        return 0;
    /* A full disk can have taken the raw rows and refused the record. */
    return is_part ? find_record(folder, id) : -EADDRINUSE;
}

/* Returns 0 if the run may be stored under that id, -EEXIST if it has been, -EADDRINUSE if the id
 * is another run's, or another -errno. */
static int try_id(const struct live_run *live, const char *folder, uint64_t id)
{
    char *path = text_format("%s/runs/" RUN_ID_FORMAT ".jsonl", folder, id);
    struct earlier_run earlier = { 0 };
    int result = path ? read_earlier_run(path, &earlier) : -ENOMEM;

    if (result == 0)
        result = compare_with_earlier(live, &earlier, folder, id);
    else if (result == -ENOENT || result == -ENOTDIR)
        result = 0;
    else if (result == -EBADMSG || result == -EPROTONOSUPPORT)
        result = -EADDRINUSE;
    free(earlier.holdings.items);
    free(path);
    return result;
}

/* Processes have random ids, so the lowest tells the programs of one carm env apart. */
static uint64_t second_id(const struct live_run *live)
{
    uint64_t lowest = UINT64_MAX;

    for (size_t i = 0; i < live->run.row_count; i++)
        lowest = MIN(lowest, live->run.rows[i]->process->info.id);
    return (live->request.run_id ^ lowest) | 1;
}

int record_id_choose(const struct live_run *live, const char *folder, uint64_t *id)
{
    const struct run_request *request = &live->request;

    *id = request->record_id;
    if (*id)
        return 0;
    *id = request->run_id;
    int result = try_id(live, folder, *id);
    /* What its launcher opened is all of a run. Spool files alone may be any part of one. */
    if (result == -EADDRINUSE && !request->launcher_pid) {
        *id = second_id(live);
        result = try_id(live, folder, *id);
    }
    return result == -EADDRINUSE ? 0 : result;
}
