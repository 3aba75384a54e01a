#include "preload/observer/reuse.h"

#include <string.h>
#include <sys/param.h>

#include "preload/observer/lines.h"

/* A group holds at most this many lines, or one part in this many of the lines that are younger. */
enum { YOUNGEST_GROUP_LINES = 4, GROUP_PARTS = 6 };

void reuse_reset(struct reuse_model *model, size_t line_count)
{
    model->set_count = (uint32_t)MAX(MIN(line_count / REUSE_WAYS, REUSE_SETS_MAX), 1);
    model->footprint = 0;
    model->group_count = 1;
    model->groups[0] = (struct age_group){ .first_age = 1 };
    memset(model->lines, 0, sizeof(*model->lines) * REUSE_WAYS * model->set_count);
}

/* Any two neighbours that stay apart hold over a sixth of the lines younger than them, so even
 * 2^28 lines leave room for new groups. */
static void merge_groups(struct reuse_model *model)
{
    struct age_group *groups = model->groups;
    uint32_t kept = model->group_count - 1, younger = 0;

    for (uint32_t i = kept; i-- > 0;) {
        if (groups[kept].lines + groups[i].lines <=
            MAX(younger / GROUP_PARTS, YOUNGEST_GROUP_LINES)) {
            groups[kept].lines += groups[i].lines;
            groups[kept].first_age = groups[i].first_age;
        } else {
            younger += groups[kept].lines;
            groups[--kept] = groups[i];
        }
    }
    model->group_count -= kept;
    memmove(groups, groups + kept, model->group_count * sizeof(*groups));
}

static void make_youngest(struct reuse_model *model, struct reuse_line *line)
{
    if (model->groups[model->group_count - 1].lines >= YOUNGEST_GROUP_LINES) {
        uint32_t age = model->groups[model->group_count - 1].first_age + 1;

        if (model->group_count == REUSE_AGES_MAX)
            merge_groups(model);
        model->groups[model->group_count++] = (struct age_group){ .first_age = age };
    }
    struct age_group *youngest = &model->groups[model->group_count - 1];
    youngest->lines++;
    line->age = youngest->first_age;
}

/* Takes the line out of its group, and returns its distance. */
static uint32_t leave_group(struct reuse_model *model, const struct reuse_line *line)
{
    struct age_group *group = &model->groups[model->group_count - 1];
    uint32_t younger = 0;

    for (; group->first_age > line->age; group--)
        younger += group->lines;
    group->lines--;
    return younger + group->lines / 2;
}

struct reuse_line *reuse_touch(struct reuse_model *model, uint32_t hash, uint32_t *distance)
{
    size_t set = (uint64_t)hash * model->set_count >> (32 - SAMPLING_SHIFT);
    struct reuse_line *ways = &model->lines[set * REUSE_WAYS], *oldest = ways;

    for (struct reuse_line *line = ways; line < ways + REUSE_WAYS; line++) {
        if (line->hash == hash && line->age) {
            *distance = leave_group(model, line);
            make_youngest(model, line);
            return line;
        }
        if (line->age < oldest->age)
            oldest = line;
    }
    /* A line that is forgotten stays in its group, where it keeps the older ones at their distance.
     */
    *oldest = (struct reuse_line){ .hash = hash };
    *distance = NEVER_USED;
    model->footprint++;
    make_youngest(model, oldest);
    return oldest;
}
