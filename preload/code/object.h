/* What the loader has mapped of an ELF object says where its functions are, with no symbols. */
#pragma once

#include "preload/code/modules.h"

struct object {
    uintptr_t bias; /* added to one of the file's addresses, gives the process's */
    uint64_t build_id;
    const ElfW(Phdr) * segments;
    size_t segment_count;
    const uint8_t *unwind_index; /* its .eh_frame_hdr, or NULL */
};

struct object object_of(const struct module *module);

struct function_extent {
    uintptr_t start, end;
    bool is_gap; /* between the functions that the unwind table has; it may hold several */
    const uint8_t *description; /* its entry in .eh_frame; NULL for a gap */
};

/* The function around `pc`. A gap does not reach beyond the module, and a large one comes in parts.
 */
struct function_extent object_function_at(const struct object *object, const struct module *module,
                                          uintptr_t pc);
