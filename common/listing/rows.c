#include "common/listing/rows.h"

#include "common/base/array.h"

const struct point *listed_code_find_loop(const struct listed_code *code, const char *loop)
{
    for (size_t i = 0; i < code->loops->count; i++) {
        const struct point *point = &code->loops->items[i];

        if (code_place_is_in(&point->place, code->place) && strcmp(point->place.loop, loop) == 0)
            return point;
    }
    return NULL;
}

int listing_part_append(struct listing_part *part, struct listing_row row)
{
    if (ARRAY_APPEND(part->rows, part->row_count, row)) {
        free(row.text);
        return -ENOMEM;
    }
    part->share += row.share;
    return 0;
}

void listing_part_clear(struct listing_part *part)
{
    for (size_t i = 0; i < part->row_count; i++)
        free(part->rows[i].text);
    free(part->rows);
    free(part->path);
    *part = (struct listing_part){ 0 };
}
