#include "preload/observer/sharing.h"

#include <stdatomic.h>

#include "preload/base/memory.h"

enum { LINE_CAPACITY = 1 << 15 };

/* The first writer of a line in a window, and any others as one. */
struct written_line {
    uint32_t line;
    uint16_t window, first_writer;
    uint64_t first_bytes, other_bytes;
};

static struct written_line *_Atomic lines;

static struct written_line *table(void)
{
    const size_t size = LINE_CAPACITY * sizeof(struct written_line);
    struct written_line *known = lines;

    if (known)
        return known;
    struct written_line *made = memory_reserve(NULL, size);
    if (!made)
        return NULL;
    memory_keep_from_children(made, size);
    if (atomic_compare_exchange_strong(&lines, &known, made))
        return made;
    memory_release(made, size);
    return known;
}

enum sharing sharing_note_store(uint64_t line, uint64_t bytes, uint16_t writer, uint16_t window)
{
    volatile struct written_line *entry = table();

    if (!entry)
        return NOT_SHARED;
    entry += ((uint32_t)line * 0x9e3779b9U >> 16) % LINE_CAPACITY;
    if (entry->line != (uint32_t)line || entry->window != window || !entry->first_writer) {
        *entry = (struct written_line){ (uint32_t)line, window, writer, bytes, 0 };
        return NOT_SHARED;
    }
    bool is_first = entry->first_writer == writer;
    volatile uint64_t *own = is_first ? &entry->first_bytes : &entry->other_bytes;
    uint64_t others = is_first ? entry->other_bytes : entry->first_bytes;

    /* A needless store would make the threads share this entry too. */
    if (bytes & ~*own)
        *own |= bytes;
    if (!others)
        return NOT_SHARED;
    return others & bytes ? SHARES_BYTES : SHARES_LINE;
}

void sharing_forget_parent(void)
{
    lines = NULL;
}
