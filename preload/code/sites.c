#include "preload/code/sites.h"

#include <errno.h>
#include <sched.h>

#include "preload/base/guest.h"
#include "preload/base/memory.h"
#include "preload/code/generated.h"
#include "preload/code/object.h"
#include "preload/code/spins.h"

enum { FUNCTION_CAPACITY = 1 << 17, FUNCTION_BUCKETS = 1 << 13, PIECE_CAPACITY = 1 << 20 };

/* Addresses here are the file's. A piece reaches to the next one. */
struct piece {
    uint32_t start, function, loop;
    bool is_waiting;
};

/* A function, or a gap in the unwind table. */
struct known_extent {
    const char *path;
    uint64_t build_id;
    uint32_t start, end;
    uint32_t first_piece, piece_count;
    uint32_t next; /* in its bucket; 1 + an index, or 0 */
};

static struct tables {
    uint32_t extent_count, piece_count;
    uint32_t buckets[FUNCTION_BUCKETS];
    struct known_extent extents[FUNCTION_CAPACITY];
    struct piece pieces[PIECE_CAPACITY];
    struct loop_finder finder;
    uint8_t generated_code[FUNCTION_SIZE_MAX];
} * tables;

static spinlock lock;
static const struct code_reader *code_reader;

void sites_use_reader(const struct code_reader *reader)
{
    code_reader = reader;
}

static void add_piece(struct known_extent *known, struct piece piece)
{
    const struct piece *last = known->piece_count ? &tables->pieces[tables->piece_count - 1] : NULL;

    if ((last && last->function == piece.function && last->loop == piece.loop) ||
        tables->piece_count == PIECE_CAPACITY)
        return;
    tables->pieces[tables->piece_count++] = piece;
    known->piece_count++;
}

static void read_extent(struct known_extent *known, struct function_extent extent, uintptr_t bias)
{
    struct loop_finder *finder = &tables->finder;
    uintptr_t start = extent.is_gap ? skip_padding(finder, extent.start, extent.end) : extent.start;

    for (uintptr_t end; start < extent.end; start = end) {
        uint32_t function = (uint32_t)(start - bias);

        end = loops_find(finder, start, extent.end, extent.is_gap);
        spins_find(finder, end);
        if (finder->block_count == 0)
            add_piece(known, (struct piece){ function, function, 0, false });
        for (uint32_t block = 1; block <= finder->block_count; block++) {
            uint32_t spin = finder->blocks[block].spin;
            /* A spin is a site of its own, so it goes by an address that names no loop. */
            uintptr_t loop =
                spin ? start + finder->blocks[spin].start : loops_around(finder, block);

            add_piece(known, (struct piece){ function + finder->blocks[block].start, function,
                                             loop ? (uint32_t)(loop - bias) : 0, spin != 0 });
        }
    }
}

/* NULL if there is no room for it. */
static const struct known_extent *find_or_add_extent(const struct site *site,
                                                     struct function_extent extent, uintptr_t bias)
{
    uint32_t *bucket = &tables->buckets[(site->function * 0x9e3779b1U >> 16) % FUNCTION_BUCKETS];
    uint32_t end = (uint32_t)(extent.end - bias);

    for (uint32_t link = *bucket; link; link = tables->extents[link - 1].next) {
        const struct known_extent *known = &tables->extents[link - 1];

        if (known->start == site->function && known->end == end && known->path == site->path &&
            known->build_id == site->build_id)
            return known;
    }
    if (tables->extent_count == FUNCTION_CAPACITY || tables->piece_count > PIECE_CAPACITY / 2)
        return NULL;
    struct known_extent *known = &tables->extents[tables->extent_count++];
    *known =
        (struct known_extent){ site->path, site->build_id, site->function, end, tables->piece_count,
                               0,          *bucket };
    *bucket = tables->extent_count;
    read_extent(known, extent, bias);
    return known;
}

static void narrow_to_piece(const struct known_extent *known, uintptr_t bias, uintptr_t pc,
                            struct site_range *range)
{
    const struct piece *pieces = &tables->pieces[known->first_piece];
    uint32_t low = 0, high = known->piece_count;

    while (high - low > 1) {
        uint32_t middle = low + (high - low) / 2;

        if (pieces[middle].start <= pc - bias)
            low = middle;
        else
            high = middle;
    }
    range->start = bias + pieces[low].start;
    if (high < known->piece_count)
        range->end = bias + pieces[high].start;
    range->site.function = pieces[low].function;
    range->site.loop = pieces[low].loop;
    range->is_waiting |= pieces[low].is_waiting;
}

/* With the lock. Returns whether there are tables. */
static bool prepare_finder(const struct module *module)
{
    if (!tables)
        tables = memory_reserve(NULL, sizeof(*tables));
    if (!tables)
        return false;
    tables->finder.reader = code_reader;
    tables->finder.module = module;
    return true;
}

/* The program may free the code at any time, so its loops are found in a copy. */
static const struct known_extent *find_generated_extent(const struct site_range *range)
{
    size_t size = range->end - range->start;
    struct module copy = { .kind = MODULE_GENERATED };

    if (!code_reader || size > FUNCTION_SIZE_MAX || !prepare_finder(&copy) ||
        generated_read(tables->generated_code, range->start, size) != 0)
        return NULL;
    copy.start = (uintptr_t)tables->generated_code;
    copy.end = copy.start + size;
    return find_or_add_extent(
        &range->site, (struct function_extent){ copy.start, copy.end, false, NULL }, copy.start);
}

/* All that has no name is one site. */
static struct site_range find_generated(uintptr_t pc)
{
    enum { UNNAMED_RANGE_SIZE = 256 };
    struct site_range range = { pc, pc + UNNAMED_RANGE_SIZE, .site.path = GENERATED_PREFIX };
    struct generated_function function;

    spinlock_take(&lock);
    if (generated_function_at(pc, &function) == 0) {
        range = (struct site_range){ function.start,
                                     function.end,
                                     { function.path, function.number, 0, 0 },
                                     .bias = function.start };
        const struct known_extent *known = find_generated_extent(&range);
        if (known && known->piece_count)
            narrow_to_piece(known, range.bias, pc, &range);
    }
    spinlock_release(&lock);
    return range;
}

struct site_range sites_waiting_in(const struct module *module)
{
    return (struct site_range){ .start = module->start, .end = module->end, .is_waiting = true };
}

struct site sites_waiting_call(const struct module *module, uintptr_t pc)
{
    struct object object = object_of(module);

    if (!module->path || object_function_at(&object, module, pc).start != pc)
        return sites_waiting_in(module).site;
    return (struct site){ module->path, object.build_id, (uint32_t)(pc - object.bias), 0 };
}

struct site_range sites_find(const struct module *module, uintptr_t pc)
{
    if (module->kind == MODULE_WAITING)
        return sites_waiting_in(module);
    if (module->kind == MODULE_GENERATED)
        return find_generated(pc);

    struct object object = object_of(module);
    struct function_extent extent = object_function_at(&object, module, pc);
    struct site_range range = {
        extent.start,
        extent.end,
        { module->path ?: "?", object.build_id, (uint32_t)(extent.start - object.bias), 0 },
        .is_waiting = extent.start == (uintptr_t)sched_yield,
        .bias = object.bias,
    };

    /* The rest of a function that the program has split with mprotect may not be readable. */
    if (!code_reader || extent.start < module->start || extent.end > module->end)
        return range;
    spinlock_take(&lock);
    const struct known_extent *known =
        prepare_finder(module) ? find_or_add_extent(&range.site, extent, object.bias) : NULL;
    if (known && known->piece_count)
        narrow_to_piece(known, object.bias, pc, &range);
    spinlock_release(&lock);
    return range;
}

int sites_find_sampled(uintptr_t pc, struct site_range *range)
{
    struct module module;
    int result = modules_hold();

    if (result)
        return result;
    if (modules_find(pc, &module) == 0 &&
        (module.kind < MODULE_RUNTIME || module.kind == MODULE_GENERATED) &&
        module_is_mapped(&module))
        *range = sites_find(&module, pc);
    else
        result = -ENOENT;
    modules_release();
    return result;
}

/* The tables are whole unless another thread was adding to them. */
void sites_forget_parent(void)
{
    if (lock)
        tables = NULL;
    lock = false;
    generated_forget_parent();
}
