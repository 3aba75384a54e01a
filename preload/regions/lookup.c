#include "preload/regions/lookup.h"

#include "preload/regions/frames.h"

/* The row of a dropped region does not exist, so the enclosing region's is flagged, or else the
 * newest. */
static struct region *nearest_region(struct region_stack *regions)
{
    for (uint32_t i = regions->depth; i-- > 0;) {
        if (regions->frames[i].region)
            return regions->frames[i].region;
    }
    return regions->table.count ? &regions->table.regions[regions->table.count - 1] : NULL;
}

void region_drop(struct thread *thread, enum notice_kind kind, struct region_name name)
{
    const struct region *nearest = nearest_region(&thread->regions);

    if (nearest)
        mark_incomplete(nearest->open_row ? nearest->open_row : nearest->last_row);
    /* Past a limit every new name would be another notice. */
    if (kind == NOTICE_NAME_TOO_LONG || !(thread->regions.reported_limits & 1U << kind))
        ledger_add_notice(kind, name.text, name.length, "");
    thread->regions.reported_limits |= 1U << kind;
}

/* `region` is NULL for a new name. */
static struct region *find_row(struct thread *thread, struct region *region,
                               struct region_name name, uint64_t hash)
{
    struct region_table *table = &thread->regions.table;

    if (name.length > REGION_NAME_MAX) {
        region_drop(thread, NOTICE_NAME_TOO_LONG, name);
        return NULL;
    }
    if (!region && table->count == REGIONS_PER_THREAD_MAX) {
        region_drop(thread, NOTICE_TOO_MANY_REGIONS, name);
        return NULL;
    }
    struct ledger_row *row = rows_of_region(&thread->rows, region ? region->number : table->count,
                                            name.text, name.length);
    if (!row) {
        region_drop(thread, NOTICE_OUT_OF_MEMORY, name);
        return NULL;
    }
    if (!region)
        region = region_table_add(table, (struct region_name){ row->name, name.length }, hash);
    region->last_parent = thread->rows.path;
    region->last_row = row;
    return region;
}

struct region *region_look_up(struct thread *thread, struct region_name name, uint64_t hash)
{
    struct region **guess = region_table_guess(&thread->regions.table, name.text);
    struct region *region = *guess;

    if (!region_is_named(region, name.text, name.length))
        region = region_table_find(&thread->regions.table, name, hash);
    if (!region_has_row_for_now(thread, region))
        region = find_row(thread, region, name, hash);
    *guess = region;
    return region;
}
