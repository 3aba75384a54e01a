#include "preload/code/object.h"

#include <link.h>
#include <string.h>
#include <sys/param.h>

#include "common/measurement/site.h"
#include "preload/code/notes.h"

/* The start of .eh_frame_hdr in the one encoding that linkers write. Entries are sorted, and hold
 * distances from this start. */
struct unwind_index {
    uint8_t version, frames_encoding, count_encoding, entry_encoding;
    int32_t frames;
    uint32_t count;
    struct unwind_entry {
        int32_t function, description;
    } entries[];
};

/* All of a part is read when any of it runs, which takes a few milliseconds. */
enum { GAP_PART_SIZE = 32 << 10 };

enum { UNSIGNED_4 = 0x03, RELATIVE_SIGNED_4 = 0x1b, FROM_INDEX_SIGNED_4 = 0x3b };

/* The start of a frame description in its usual encoding. */
struct frame_description {
    uint32_t size, common_part;
    int32_t function; /* as a distance from this field */
    uint32_t function_size;
};

static uint64_t find_build_id(uintptr_t bias, const ElfW(Phdr) * segment)
{
    struct note note = note_find(bias, segment, ELF_NOTE_GNU, NT_GNU_BUILD_ID);
    uint64_t id = 0;

    if (note.size >= BUILD_ID_BYTES)
        memcpy(&id, note.contents, BUILD_ID_BYTES);
    return id;
}

struct object object_of(const struct module *module)
{
    enum { MAPPED_FOR_SURE = 4096 };
    const ElfW(Ehdr) *header = module->header;
    struct object object = { .bias = module->start };

    if (!header || memcmp(header->e_ident, ELFMAG, SELFMAG) != 0 ||
        header->e_phoff + header->e_phnum * sizeof(ElfW(Phdr)) > MAPPED_FOR_SURE)
        return object;
    const ElfW(Phdr) *segments = (const void *)((const char *)header + header->e_phoff);
    object.segments = segments;
    object.segment_count = header->e_phnum;
    for (size_t i = header->e_phnum; i-- > 0;) {
        if (segments[i].p_type == PT_LOAD)
            object.bias = (uintptr_t)header - (segments[i].p_vaddr - segments[i].p_offset);
    }
    for (const ElfW(Phdr) *segment = segments; segment < segments + header->e_phnum; segment++) {
        if (segment->p_type == PT_GNU_EH_FRAME)
            object.unwind_index = (const void *)(object.bias + segment->p_vaddr);
        if (segment->p_type == PT_NOTE && !object.build_id)
            object.build_id = find_build_id(object.bias, segment);
    }
    return object;
}

static bool is_usual(const struct unwind_index *index)
{
    return index && index->version == 1 && index->frames_encoding == RELATIVE_SIGNED_4 &&
           index->count_encoding == UNSIGNED_4 && index->entry_encoding == FROM_INDEX_SIGNED_4;
}

static uintptr_t start_of(const struct unwind_index *index, size_t entry)
{
    return (uintptr_t)index + (uintptr_t)(intptr_t)index->entries[entry].function;
}

/* In another encoding, a function is taken to reach to the next. */
static uintptr_t end_of(const struct unwind_index *index, size_t entry, uintptr_t next_start)
{
    const char *at = (const char *)index + index->entries[entry].description;
    struct frame_description description;

    memcpy(&description, at, sizeof(description));
    uintptr_t start =
        (uintptr_t)(at + offsetof(struct frame_description, function) + description.function);
    return start == start_of(index, entry) ? MIN(start + description.function_size, next_start)
                                           : next_start;
}

struct function_extent object_function_at(const struct object *object, const struct module *module,
                                          uintptr_t pc)
{
    const struct unwind_index *index = (const void *)object->unwind_index;
    size_t count = is_usual(index) ? index->count : 0, low = 0;

    for (size_t high = count; low < high;) {
        size_t middle = low + (high - low) / 2;

        if (start_of(index, middle) <= pc)
            low = middle + 1;
        else
            high = middle;
    }
    uintptr_t next_start = low < count ? start_of(index, low) : module->end;
    uintptr_t end = low ? end_of(index, low - 1, next_start) : module->start;
    if (pc < end)
        return (struct function_extent){ start_of(index, low - 1), end, false,
                                         (const uint8_t *)index +
                                             index->entries[low - 1].description };
    uintptr_t gap_start = MAX(end, module->start);
    uintptr_t part_start = gap_start + (pc - gap_start) / GAP_PART_SIZE * GAP_PART_SIZE;
    return (struct function_extent){ part_start,
                                     MIN(MIN(next_start, module->end), part_start + GAP_PART_SIZE),
                                     true, NULL };
}
