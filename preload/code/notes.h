/* The notes of an ELF object that the loader has mapped. */
#pragma once

#include <link.h>
#include <string.h>
#include <sys/param.h>

enum { NOTE_OF_ANY_TYPE = 0 };

struct note {
    const void *contents; /* NULL if there is no such note */
    size_t size;
};

/* The first note of that owner and type in a PT_NOTE segment. */
static inline struct note note_find(uintptr_t bias, const ElfW(Phdr) * segment, const char *owner,
                                    uint32_t type)
{
    const char *next = (const char *)(bias + segment->p_vaddr), *end = next + segment->p_memsz;
    size_t alignment = MAX(segment->p_align, 4), owner_size = strlen(owner) + 1;

    while (next + sizeof(ElfW(Nhdr)) < end) {
        const ElfW(Nhdr) *header = (const void *)next;
        size_t contents = roundup(sizeof(*header) + header->n_namesz, alignment);

        if ((type == NOTE_OF_ANY_TYPE || header->n_type == type) &&
            header->n_namesz >= owner_size && memcmp(header + 1, owner, owner_size) == 0)
            return (struct note){ next + contents, header->n_descsz };
        next += roundup(contents + header->n_descsz, alignment);
    }
    return (struct note){ NULL, 0 };
}
