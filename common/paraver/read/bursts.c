#include "common/paraver/read/bursts.h"

#include <sys/param.h>

#include "common/base/array.h"

enum { PAGE_THREADS = 1024 };

static size_t page_count(const struct prv_builder *builder)
{
    return builder->trace->layout.thread_count / PAGE_THREADS + 1;
}

struct prv_builder *prv_builder_new(struct prv_trace *trace, uint64_t named_counters,
                                    const struct counter_request *declared)
{
    struct prv_builder *builder = calloc(1, sizeof(*builder));

    if (!builder)
        return NULL;
    builder->trace = trace;
    builder->named_counters = named_counters;
    builder->assumed_access_bits = prv_assumed_access_bits(declared);
    builder->pages = calloc(page_count(builder), sizeof(void *));
    if (builder->pages)
        return builder;
    free(builder);
    return NULL;
}

void prv_builder_free(struct prv_builder *builder)
{
    if (!builder)
        return;
    for (size_t page = 0; page < page_count(builder); page++) {
        for (size_t i = 0; builder->pages[page] && i < PAGE_THREADS; i++) {
            if (builder->pages[page][i])
                free(builder->pages[page][i]->thread.bursts);
            free(builder->pages[page][i]);
        }
        free(builder->pages[page]);
    }
    free(builder->pages);
    free(builder);
}

struct prv_open_thread *prv_builder_thread(struct prv_builder *builder, uint32_t ordinal,
                                           struct prv_thread_id id)
{
    struct prv_open_thread ***page = &builder->pages[ordinal / PAGE_THREADS];

    if (!*page)
        *page = calloc(PAGE_THREADS, sizeof(void *));
    if (!*page)
        return NULL;
    struct prv_open_thread **open = &(*page)[ordinal % PAGE_THREADS];
    if (*open)
        return *open;
    *open = calloc(1, sizeof(**open));
    if (*open)
        (*open)->thread = (struct prv_thread){ .id = id, .ordinal = ordinal };
    return *open;
}

static void note_formula(struct prv_builder *builder, const struct prv_formula *formula)
{
    struct prv_trace *trace = builder->trace;
    bool gives_bytes = (formula->used & prv_memory_counters()) && !formula->lacks_widths;

    trace->counters_used |= formula->used;
    if (gives_bytes) {
        trace->quality |= QUALITY_BYTES_ESTIMATED;
        trace->assumed_access_bytes |= formula->set.assumed_access_bits / 8;
        builder->lacks_loads_or_stores |= formula->lacks_loads_or_stores;
    }
    if (formula->flop_kinds) {
        builder->flop_kinds_vary |=
            builder->flop_kinds && builder->flop_kinds != formula->flop_kinds;
        builder->flop_kinds = formula->flop_kinds;
    }
}

static const struct prv_formula *formula_for(struct prv_builder *builder, uint64_t active)
{
    for (size_t i = 0; i < MIN(builder->formulas_made, PRV_FORMULAS_KEPT); i++) {
        if (builder->formulas[i].active == active)
            return &builder->formulas[i];
    }
    struct prv_formula *formula = &builder->formulas[builder->formulas_made++ % PRV_FORMULAS_KEPT];
    prv_formula_make(formula, active, builder->named_counters, builder->assumed_access_bits);
    note_formula(builder, formula);
    return formula;
}

static void add_to_totals(struct prv_trace *trace, const struct prv_burst *burst)
{
    trace->burst_count++;
    trace->knows_flops |= !isnan(burst->flops);
    trace->knows_bytes |= !isnan(burst->bytes);
    trace->knows_both |= !isnan(burst->flops + burst->bytes);
    trace->knows_load_share |= !isnan(burst->load_share);
    if (burst->flops > 0) {
        trace->bursts_with_flops++;
        trace->total_flops += burst->flops;
    }
    if (burst->bytes > 0) {
        trace->bursts_with_bytes++;
        trace->total_bytes += burst->bytes;
    }
}

/* Readings of counters that lose to those in use must not cut a burst of those in two. */
static bool is_outranked(uint64_t read, const struct prv_formula *formula)
{
    struct prv_formula with_them;

    prv_formula_make(&with_them, formula->active | read, 0, 0);
    return with_them.used == formula->used;
}

static int end_burst(struct prv_builder *builder, struct prv_open_thread *open)
{
    struct prv_thread *thread = &open->thread;

    if (!open->read || open->time_ns == 0)
        return 0;
    const struct prv_formula *formula = formula_for(builder, open->counted);
    if (!(open->read & formula->used)) {
        if (is_outranked(open->read, formula))
            return 0;
        /* The set that left was not read, so what it counted is lost. */
        formula = formula_for(builder, 0);
    }
    if (builder->trace->burst_count == UINT32_MAX - 1)
        return -EOVERFLOW;
    if (array_make_room(&thread->bursts, thread->burst_count, sizeof(*thread->bursts)))
        return -ENOMEM;
    struct prv_burst *burst = &thread->bursts[thread->burst_count++];
    burst->start_ns = open->start_ns;
    burst->end_ns = open->start_ns = open->time_ns;
    prv_formula_apply(formula, open->counts, burst, builder->trace);
    add_to_totals(builder->trace, burst);
    return 0;
}

int prv_builder_advance(struct prv_builder *builder, struct prv_open_thread *open, uint64_t time_ns)
{
    int result = end_burst(builder, open);

    for (uint64_t left = open->counted; left; left &= left - 1)
        open->counts[__builtin_ctzll(left)] = 0;
    open->time_ns = time_ns;
    open->counted = open->active;
    open->read = 0;
    open->changed_set = false;
    return result;
}

static int hand_over(struct prv_trace *trace, struct prv_thread *thread)
{
    if (thread->burst_count == 0)
        return 0;
    if (trace->thread_count) {
        const struct prv_thread *previous = &trace->threads[trace->thread_count - 1];

        thread->first_burst = previous->first_burst + previous->burst_count;
    }
    thread->bursts = reallocarray(thread->bursts, thread->burst_count, sizeof(*thread->bursts))
                         ?: thread->bursts;
    if (ARRAY_APPEND(trace->threads, trace->thread_count, *thread))
        return -ENOMEM;
    thread->bursts = NULL;
    return 0;
}

int prv_builder_finish(struct prv_builder *builder, uint64_t limit_ns)
{
    int result = 0;

    for (size_t page = 0; page < page_count(builder); page++) {
        for (size_t i = 0; result == 0 && builder->pages[page] && i < PAGE_THREADS; i++) {
            struct prv_open_thread *open = builder->pages[page][i];

            if (open && open->time_ns < limit_ns)
                result = end_burst(builder, open);
            if (open && result == 0)
                result = hand_over(builder->trace, &open->thread);
        }
    }
    return result;
}
