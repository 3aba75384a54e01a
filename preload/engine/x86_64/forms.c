#include "preload/engine/x86_64/forms.h"

#include <stdatomic.h>
#include <string.h>
#include <sys/param.h>

#include "preload/base/kernel.h"
#include "preload/base/memory.h"
#include "preload/engine/x86_64/modrm.h"

/* A C compiler has about 10,000 forms. Those that find no room are decoded each time. */
enum { FORM_CAPACITY = 1 << 15, NODE_CAPACITY = 1 << 13 };

enum { PARTS_OF_LIMIT = 64 };

/* Whole functions are read by these alone, whose table stays in the CPU's caches. */
struct outline {
    uint8_t length : 4;
    bool takes_any_address : 1; /* so the length and the registers lack those of the address */
    bool is_ordinary : 1;
};

/* A tree with a level for each byte, and node 0 as its root. No instruction's encoding starts with
 * another's. A branch is 0, the index of a node, or NODE_CAPACITY plus the index of a form. */
static struct tree {
    _Atomic uint16_t nodes[NODE_CAPACITY][UINT8_MAX + 1];
    _Atomic uint32_t last_node, form_count;
    struct outline outlines[FORM_CAPACITY];
    struct form forms[FORM_CAPACITY];
} * tree;

int forms_start(void)
{
    int result = decoder_load();

    /* Under a small limit on memory, what cannot be done without comes first. */
    if (result == 0 && !tree &&
        MIN(soft_limit(RLIMIT_AS), soft_limit(RLIMIT_DATA)) / PARTS_OF_LIMIT >= sizeof(*tree))
        tree = memory_reserve(NULL, sizeof(*tree));
    return result;
}

/* How many of the first bytes decide the form; 0 if it is not to be kept. */
static size_t count_deciding_bytes(const ZydisDecodedInstruction *decoded, bool takes_any_address)
{
    /* The opcode of this one is its last byte. */
    if (decoded->encoding == ZYDIS_INSTRUCTION_ENCODING_3DNOW)
        return 0;
    if (takes_any_address)
        return decoded->raw.modrm.offset + 1U;
    if (decoded->raw.disp.size)
        return decoded->raw.disp.offset;
    return decoded->raw.imm[0].size ? decoded->raw.imm[0].offset : decoded->length;
}

/* Returns the index of the node that `branch` leads to, or 0 if there is no room for one. */
static uint16_t find_or_add_node(_Atomic uint16_t *branch)
{
    uint16_t found = *branch;

    if (found || tree->last_node >= NODE_CAPACITY)
        return found < NODE_CAPACITY ? found : 0;
    uint32_t added = ++tree->last_node;
    if (added >= NODE_CAPACITY)
        return 0;
    if (atomic_compare_exchange_strong(branch, &found, (uint16_t)added))
        return (uint16_t)added;
    return found < NODE_CAPACITY ? found : 0;
}

/* Returns the branch that leads to it, or 0 if there is no room. */
static uint16_t add_form(const struct decoded_instruction *instruction, const struct form *form,
                         bool takes_any_address)
{
    uint32_t index = tree->form_count < FORM_CAPACITY ? tree->form_count++ : FORM_CAPACITY;

    if (index >= FORM_CAPACITY)
        return 0;
    struct form *kept = &tree->forms[index];
    *kept = *form;
    kept->is_kept = true;
    if (takes_any_address) {
        kept->length -= modrm_address_size((const uint8_t *)instruction->pc + form->modrm_offset);
        kept->registers = instruction->registers_besides_address;
    }
    tree->outlines[index] = (struct outline){
        .length = kept->length,
        .takes_any_address = takes_any_address,
        .is_ordinary =
            form->flow == FLOW_NEXT && form->role != ROLE_PADDING && form->role != ROLE_PAUSE,
    };
    return (uint16_t)(NODE_CAPACITY + index);
}

/* Another thread that keeps the same form may overwrite a branch, with one that is as good. */
static void keep(const struct decoded_instruction *instruction, struct form *form)
{
    const uint8_t *bytes = (const uint8_t *)instruction->pc;
    bool takes_any_address = decoded_takes_any_address(instruction);
    size_t deciding_count = count_deciding_bytes(&instruction->decoded, takes_any_address);
    uint16_t node = 0;

    if (deciding_count == 0)
        return;
    for (size_t i = 0; i + 1 < deciding_count; i++) {
        node = find_or_add_node(&tree->nodes[node][bytes[i]]);
        if (!node)
            return;
    }
    uint16_t branch = add_form(instruction, form, takes_any_address);
    if (!branch)
        return;
    uint8_t last_byte = bytes[deciding_count - 1];
    atomic_store_explicit(&tree->nodes[node][last_byte], branch, memory_order_release);
    for (unsigned i = 0; takes_any_address && i < MODRM_ADDRESS_COUNT; i++)
        atomic_store_explicit(&tree->nodes[node][modrm_with_address(last_byte, i)], branch,
                              memory_order_release);
    form->is_kept = true;
}

struct match {
    size_t index;
    size_t length; /* 0 if no kept form is there */
};

static inline struct match match_at(uintptr_t pc, uintptr_t limit)
{
    const struct tree *known = tree;
    const uint8_t *byte = (const uint8_t *)pc, *end = (const uint8_t *)limit;
    uint16_t branch = 0;

    while (branch < NODE_CAPACITY) {
        if (!known || byte >= end)
            return (struct match){ 0 };
        branch = atomic_load_explicit(&known->nodes[branch][*byte++], memory_order_acquire);
        if (branch == 0)
            return (struct match){ 0 };
    }
    struct outline outline = known->outlines[branch - NODE_CAPACITY];
    struct match match = { branch - NODE_CAPACITY, outline.length };
    if (outline.takes_any_address) {
        if (byte == end && modrm_has_sib(byte[-1]))
            return (struct match){ 0 };
        match.length += modrm_address_size(byte - 1);
    }
    if (match.length > MIN(limit - pc, ZYDIS_MAX_INSTRUCTION_LENGTH))
        return (struct match){ 0 };
    return match;
}

bool forms_read_kept(uintptr_t pc, uintptr_t limit, struct form *form)
{
    struct match match = match_at(pc, limit);

    if (match.length == 0)
        return false;
    *form = tree->forms[match.index];
    form->length = (uint8_t)match.length;
    if (tree->outlines[match.index].takes_any_address)
        form->registers |= modrm_address_registers((const uint8_t *)pc + form->modrm_offset,
                                                   form->index_and_base_extensions);
    return true;
}

uintptr_t forms_skip_ordinary(uintptr_t pc, uintptr_t limit)
{
    for (;;) {
        struct match match = match_at(pc, limit);

        if (match.length == 0 || !tree->outlines[match.index].is_ordinary)
            return pc;
        pc += match.length;
    }
}

/* Another thread may be rewriting the code, so the form and its key come from one copy. */
__attribute__((noinline)) static void decode_and_keep(uintptr_t pc, uintptr_t limit,
                                                      struct form *form)
{
    uint8_t bytes[ZYDIS_MAX_INSTRUCTION_LENGTH];
    size_t size = pc < limit ? MIN(limit - pc, sizeof(bytes)) : 0;
    struct decoded_instruction instruction;

    memcpy(bytes, (const void *)pc, size);
    decode((uintptr_t)bytes, (uintptr_t)bytes + size, &instruction);
    form_make(&instruction, form);
    if (tree && instruction.flow != FLOW_UNSUPPORTED)
        keep(&instruction, form);
}

void forms_read(uintptr_t pc, uintptr_t limit, struct form *form)
{
    if (!forms_read_kept(pc, limit, form))
        decode_and_keep(pc, limit, form);
}
