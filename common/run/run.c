#include "common/run/run.h"

#include <search.h>
#include <sys/param.h>

#include "common/base/array.h"
#include "common/base/text.h"

enum { NOTICES_KEPT_MAX = 256 };

/* What malloc, an index and the merged rows add to each thing that a run holds. */
enum { BOOKKEEPING_BYTES = 128 };

/* Rows are not allocated one by one: among the buffers of connections that come and go, they would
 * keep the heap full of holes. */
struct row_block {
    struct row_block *older;
    size_t used, capacity; /* words */
    uint64_t words[];      /* rows, each followed by its counts, and their evidence */
};

enum { BLOCK_WORDS_MIN = 512, BLOCK_WORDS_MAX = 1 << 19, TABLE_SIZE_MIN = 256 };

_Static_assert(sizeof(struct site_evidence) <= BLOCK_WORDS_MIN * sizeof(uint64_t),
               "a block holds any one thing");

static int compare_process_ids(const void *left, const void *right)
{
    const struct run_process *a = left, *b = right;

    return COMPARE(a->info.id, b->info.id);
}

static int compare_event_sets(const void *left, const void *right)
{
    return memcmp(left, right, sizeof(struct event_set));
}

/* Their strings are shared, so equal ones have one address. */
static int compare_shared_places(const void *left, const void *right)
{
    return memcmp(left, right, sizeof(struct code_place));
}

void run_clear(struct run *run)
{
    while (run->blocks) {
        struct row_block *block = run->blocks;

        run->blocks = block->older;
        free(block);
    }
    for (size_t i = 0; i < run->process_count; i++)
        free(run->processes[i]->calls);
    call_graph_clear(&run->call_graph);
    free(run->row_table);
    tdestroy(run->places, free);
    tdestroy(run->event_sets, free);
    name_set_clear(&run->names);
    tdestroy(run->process_index, free);
    free(run->rows);
    free(run->processes);
    free(run->notices);
    *run = (struct run){ 0 };
}

static bool has_room_for(const struct run *run, size_t size)
{
    return !run->bytes_max || run->bytes + size <= run->bytes_max;
}

/* NULL when out of memory, or past the run's limit. */
static void *copy_for(struct run *run, const void *item, size_t size)
{
    void *copy = has_room_for(run, size) ? malloc(size) : NULL;

    if (!copy)
        return NULL;
    run->bytes += size + BOOKKEEPING_BYTES;
    return memcpy(copy, item, size);
}

/* Room that lasts as long as the run. NULL as for copy_for. */
static void *allocate_in_block(struct run *run, size_t size)
{
    size_t words = howmany(size, sizeof(uint64_t));
    struct row_block *block = run->blocks;

    if (!has_room_for(run, words * sizeof(uint64_t)))
        return NULL;
    if (!block || block->used + words > block->capacity) {
        size_t capacity = block ? MIN(2 * block->capacity, BLOCK_WORDS_MAX) : BLOCK_WORDS_MIN;

        block = malloc(sizeof(*block) + capacity * sizeof(uint64_t));
        if (!block)
            return NULL;
        *block = (struct row_block){ .older = run->blocks, .capacity = capacity };
        run->blocks = block;
    }
    void *room = &block->words[block->used];
    block->used += words;
    run->bytes += words * sizeof(uint64_t) + BOOKKEEPING_BYTES;
    return room;
}

/* Finds `item` in the tree, or enters a copy that the tree owns. */
static void *find_or_copy(struct run *run, void **index, const void *item, size_t size,
                          comparison_fn_t compare)
{
    void **found = tfind(item, index, compare);
    void *copy = found ? NULL : copy_for(run, item, size);

    if (copy && tsearch(copy, index, compare))
        return copy;
    free(copy);
    return found ? *found : NULL;
}

static char *shared_name(struct run *run, const char *name)
{
    char *shared = name_set_find(&run->names, name);

    if (shared)
        return shared;
    char *valid = text_as_utf8(name);
    if (!valid)
        return NULL;
    shared = name_set_find(&run->names, valid);
    if (!shared) {
        shared = copy_for(run, valid, strlen(valid) + 1);
        if (shared && name_set_add(&run->names, shared)) {
            free(shared);
            shared = NULL;
        }
    }
    free(valid);
    return shared;
}

static const struct event_set *shared_events(struct run *run, const struct event_set *set)
{
    struct event_set plain;

    /* Sets are compared as bytes, so nothing may be left in padding or behind a name. */
    memset(&plain, 0, sizeof(plain));
    plain.count = set->count;
    plain.pass_count = set->pass_count;
    plain.misses_flop_kinds = set->misses_flop_kinds;
    plain.assumed_access_bits = set->assumed_access_bits;
    plain.most_access_bits = set->most_access_bits;
    plain.widest_access_bits = set->widest_access_bits;
    plain.declared_precision_bits = set->declared_precision_bits;
    for (size_t i = 0; i < set->count; i++) {
        const struct event *event = &set->events[i];
        struct event *copy = &plain.events[i];

        memcpy(copy->name, event->name, strnlen(event->name, sizeof(event->name) - 1));
        copy->role = event->role;
        copy->weight = event->weight;
        copy->precision_bits = event->precision_bits;
        copy->width_bits = event->width_bits;
        copy->pass = event->pass;
        copy->is_estimate = event->is_estimate;
        copy->omits_prefetches = event->omits_prefetches;
        copy->most_weight = event->most_weight;
        copy->most_width_bits = event->most_width_bits;
    }
    return find_or_copy(run, &run->event_sets, &plain, sizeof(plain), compare_event_sets);
}

int run_update_process(struct run *run, struct run_process *process,
                       const struct process_info *info)
{
    bool keeps_events = process->row_count && process->info.events->count != info->events.count;
    const struct kept_info kept = {
        .id = info->id,
        .start_ns = info->start_ns,
        .lifetime_ns = info->lifetime_ns,
        .stalled_ns = info->stalled_ns,
        .pass = info->pass,
        .rank = info->rank,
        .world_size = info->world_size,
        .pid = info->pid,
        .end_signal = info->end_signal,
        .sample_period_ns = info->sample_period_ns,
        .has_regions = info->has_regions,
        .has_ledger_file = info->has_ledger_file,
        .knows_off_cpu = info->knows_off_cpu,
        .quota = info->quota,
        .started_programs = info->started_programs,
        .host = shared_name(run, info->host),
        .name = shared_name(run, info->name),
        .source = shared_name(run, info->source),
        .source_reason = shared_name(run, info->source_reason),
        .events = keeps_events ? process->info.events : shared_events(run, &info->events),
    };

    if (!kept.host || !kept.name || !kept.source || !kept.source_reason || !kept.events)
        return -ENOMEM;
    process->info = kept;
    return 0;
}

void kept_info_expand(const struct kept_info *kept, struct process_info *info)
{
    *info = (struct process_info){
        .id = kept->id,
        .start_ns = kept->start_ns,
        .lifetime_ns = kept->lifetime_ns,
        .stalled_ns = kept->stalled_ns,
        .pass = kept->pass,
        .rank = kept->rank,
        .world_size = kept->world_size,
        .pid = kept->pid,
        .end_signal = kept->end_signal,
        .sample_period_ns = kept->sample_period_ns,
        .has_regions = kept->has_regions,
        .has_ledger_file = kept->has_ledger_file,
        .knows_off_cpu = kept->knows_off_cpu,
        .quota = kept->quota,
        .started_programs = kept->started_programs,
        .events = *kept->events,
    };
    text_copy(info->host, sizeof(info->host), kept->host);
    text_copy(info->name, sizeof(info->name), kept->name);
    text_copy(info->source, sizeof(info->source), kept->source);
    text_copy(info->source_reason, sizeof(info->source_reason), kept->source_reason);
}

struct run_process *run_process(struct run *run, const struct process_info *info)
{
    struct run_process key = { .info.id = info->id };
    struct run_process **known = tfind(&key, &run->process_index, compare_process_ids);

    if (known)
        return *known;
    if (run_update_process(run, &key, info) ||
        array_make_room(&run->processes, run->process_count, sizeof(void *)))
        return NULL;
    struct run_process *process =
        find_or_copy(run, &run->process_index, &key, sizeof(key), compare_process_ids);
    if (process)
        run->processes[run->process_count++] = process;
    return process;
}

/* The slot that has the row of this process, thread, kind, path and shared name, or else is empty.
 */
static struct run_row **slot_of(struct run_row **table, size_t size, const struct run_row *key)
{
    const uint64_t golden = UINT64_C(0x9e3779b97f4a7c15);
    uint64_t hash = ((uintptr_t)key->process * golden ^ (uintptr_t)key->row.name) * golden;

    hash = (hash ^ (2 * (uint64_t)key->row.thread.serial + key->row.outermost)) * golden;
    hash = (hash ^ key->row.parent) * golden;
    for (size_t i = hash >> 32;; i++) {
        struct run_row **slot = &table[i & (size - 1)];
        const struct run_row *row = *slot;

        if (!row ||
            (row->process == key->process && row->row.name == key->row.name &&
             row->row.kind == key->row.kind && row->row.thread.serial == key->row.thread.serial &&
             row->row.outermost == key->row.outermost && row->row.parent == key->row.parent))
            return slot;
    }
}

static int keep_table_half_empty(struct run *run)
{
    if (2 * run->table_used < run->table_size)
        return 0;
    size_t size = MAX(2 * run->table_size, TABLE_SIZE_MIN);
    struct run_row **table = calloc(size, sizeof(void *));
    if (!table)
        return -ENOMEM;
    for (size_t i = 0; i < run->table_size; i++) {
        if (run->row_table[i])
            *slot_of(table, size, run->row_table[i]) = run->row_table[i];
    }
    free(run->row_table);
    run->row_table = table;
    run->table_size = size;
    return 0;
}

void run_seal_rows(struct run *run)
{
    free(run->row_table);
    run->row_table = NULL;
    run->table_size = run->table_used = 0;
}

const struct run_row *run_find_row(const struct run *run, struct run_process *process,
                                   const struct row *row)
{
    struct run_row key = { .row = kept_row_from(row, NULL, 0), .process = process };
    char *valid = text_as_utf8(row->name);
    char *name = valid ? name_set_find(&run->names, valid) : NULL;

    free(valid);
    if (!name || !run->row_table)
        return NULL;
    key.row.name = name;
    return *slot_of(run->row_table, run->table_size, &key);
}

static bool is_inside_regions(const struct kept_row *row)
{
    return row->kind == ROW_REGION || (row->kind == ROW_CODE && row->parent);
}

/* Makes the row's evidence the run's, in the place of `known`, which may be NULL. NULL for a row
 * that has none, or whose evidence there is no room for. */
static struct site_evidence *keep_evidence(struct run *run, const struct row *row,
                                           struct site_evidence *known)
{
    if (!row->evidence_count || row->kind != ROW_CODE)
        return known;
    if (!known)
        known = allocate_in_block(run, sizeof(*known));
    if (known) {
        *known = *row->evidence;
        evidence_make_sound(known);
        run->has_evidence = true;
    }
    return known;
}

static void fill_row(struct run_row *kept, const struct row *row, char *name,
                     struct site_evidence *evidence)
{
    kept->row = kept_row_from(row, (uint64_t *)(kept + 1), kept->process->info.events->count);
    kept->row.name = name;
    kept->row.evidence = evidence;
}

int run_put_row(struct run *run, struct run_process *process, const struct row *row)
{
    struct run_row key = { .row = kept_row_from(row, NULL, 0), .process = process };
    size_t event_count = process->info.events->count;

    key.row.name = shared_name(run, row->name);
    if (!key.row.name || keep_table_half_empty(run))
        return -ENOMEM;
    struct run_row **slot = slot_of(run->row_table, run->table_size, &key);
    if (*slot) {
        fill_row(*slot, row, key.row.name, keep_evidence(run, row, (*slot)->row.evidence));
        return 0;
    }
    if (array_make_room(&run->rows, run->row_count, sizeof(void *)))
        return -ENOMEM;
    *slot = allocate_in_block(run, sizeof(struct run_row) + event_count * sizeof(uint64_t));
    if (!*slot)
        return -ENOMEM;
    **slot = key;
    fill_row(*slot, row, key.row.name, keep_evidence(run, row, NULL));
    run->rows[run->row_count++] = *slot;
    run->table_used++;
    process->row_count++;
    run->has_regions |= row->kind == ROW_REGION;
    run->has_other_rows |= row->kind != ROW_REGION;
    run->has_rows_outside_regions |= !is_inside_regions(&key.row);
    process->has_regions |= row->kind == ROW_REGION;
    process->has_whole_rows |= row->kind == ROW_WHOLE;
    return 0;
}

int run_place_row(struct run *run, struct run_row *row, const struct code_place *place)
{
    /* The limit is on what is taken in. A run that has reached it still gets its names. */
    size_t bytes_max = run->bytes_max;

    run->bytes_max = 0;
    struct code_place shared = {
        .function = shared_name(run, place->function ?: ""),
        .module = shared_name(run, place->module ?: ""),
        .source = shared_name(run, place->source ?: ""),
        .loop = shared_name(run, place->loop ?: ""),
        .inlined = shared_name(run, place->inlined ?: ""),
    };
    if (shared.function && shared.module && shared.source && shared.loop && shared.inlined)
        row->place =
            find_or_copy(run, &run->places, &shared, sizeof(shared), compare_shared_places);
    run->bytes_max = bytes_max;
    return row->place ? 0 : -ENOMEM;
}

static int compare_call_ids(const void *left, const void *right)
{
    const struct sampled_call *a = left, *b = right;

    return COMPARE(a->id, b->id);
}

struct sampled_call *run_process_call(const struct run_process *process, uint32_t id)
{
    if (process->call_count == 0)
        return NULL;
    return bsearch(&(struct sampled_call){ .id = id }, process->calls, process->call_count,
                   sizeof(*process->calls), compare_call_ids);
}

int run_put_call(struct run *run, struct run_process *process, const struct sampled_call *call)
{
    struct sampled_call *known = run_process_call(process, call->id), added = *call;

    if (known) {
        known->samples = call->samples;
        return 0;
    }
    added.site = shared_name(run, call->site);
    if (!added.site || !has_room_for(run, sizeof(added)) ||
        ARRAY_APPEND(process->calls, process->call_count, added))
        return -ENOMEM;
    run->bytes += 2 * sizeof(added);
    /* They come in order, unless a snapshot was lost. */
    for (size_t i = process->call_count - 1; i > 0 && process->calls[i - 1].id > added.id; i--) {
        process->calls[i] = process->calls[i - 1];
        process->calls[i - 1] = added;
    }
    return 0;
}

int run_put_notice(struct run *run, const struct notice *notice)
{
    bool kind_is_known = false;

    for (size_t i = 0; i < run->notice_count; i++) {
        const struct notice *known = &run->notices[i];

        if (known->kind != notice->kind)
            continue;
        if (strcmp(known->region, notice->region) == 0 &&
            (*notice->region || strcmp(known->detail, notice->detail) == 0))
            return 0;
        kind_is_known = true;
    }
    if (kind_is_known && run->notice_count >= NOTICES_KEPT_MAX)
        return 0;
    return ARRAY_APPEND(run->notices, run->notice_count, *notice);
}

void run_keep_only_regions_if_any(struct run *run)
{
    size_t kept = 0;

    if (!run->has_regions || !run->has_rows_outside_regions)
        return;
    run->has_other_rows = run->has_rows_outside_regions = false;
    for (size_t i = 0; i < run->row_count; i++) {
        struct run_row *row = run->rows[i];

        if (!is_inside_regions(&row->row))
            continue;
        run->has_other_rows |= row->row.kind != ROW_REGION;
        run->rows[kept++] = row;
    }
    run->row_count = kept;
}

enum row_kind run_row_kind(const struct run *run)
{
    if (run->has_regions)
        return ROW_REGION;
    for (size_t i = 0; i < run->row_count; i++) {
        if (run->rows[i]->row.kind != ROW_CODE)
            return run->rows[i]->row.kind;
    }
    return ROW_WHOLE;
}

size_t run_count_real_processes(const struct run *run)
{
    size_t count = 0;

    for (size_t i = 0; i < run->process_count; i++)
        count += !run_process_is_placeholder(run->processes[i]);
    return count;
}
