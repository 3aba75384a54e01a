#include "cli/formats/verdict_notes.h"

#include <string.h>

#define DOUBTFUL_ROOF "doubtful roof"

struct phrase phrase_for_caveats(uint32_t quality, const struct verdict *verdict)
{
    struct phrase phrase = { "" };
    bool is_doubtful = *verdict->doubt;

    if (quality || is_doubtful)
        snprintf(phrase.text, sizeof(phrase.text), "[%.200s%s%s]",
                 phrase_for_quality(quality, ", ").text, quality && is_doubtful ? ", " : "",
                 is_doubtful ? DOUBTFUL_ROOF : "");
    return phrase;
}

void verdict_notes_add(struct verdict_notes *notes, const struct point *point,
                       enum verdict_status status, const struct verdict *verdict)
{
    char note[VERDICT_NOTE_SIZE];

    if (status == VERDICT_OTHER_TYPE)
        snprintf(
            note, sizeof(note),
            "A point whose FLOPs are mostly %s has no limit, since there is no roof of that type.",
            other_type_name(point->precision_bits));
    else if (*verdict->doubt)
        snprintf(note, sizeof(note), "[" DOUBTFUL_ROOF "] %s", verdict->doubt);
    else
        return;
    for (size_t i = 0; i < notes->count; i++) {
        if (strcmp(notes->items[i], note) == 0)
            return;
    }
    if (notes->count < VERDICT_NOTES_MAX)
        memcpy(notes->items[notes->count++], note, sizeof(note));
}
