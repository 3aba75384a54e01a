/* The code that runs in a thread's windows, as the engine describes it while it translates, and the
 * log that this code writes. Nothing here names a CPU.
 *
 * A word of the log is an address with an instruction's id in its top 16 bits, or a marker. A
 * marker names the path that has just run, and follows the addresses of that path. */
#pragma once

#include "common/measurement/evidence.h"
#include "preload/ledger/rows.h"

typedef uint16_t instruction_id;

enum { MARKER_ID = UINT16_MAX, INSTRUCTION_CAPACITY = MARKER_ID, LOG_ID_SHIFT = 48 };
enum { PATH_CAPACITY = 1 << 16, PATH_STEP_CAPACITY = 1 << 18, INSTRUCTION_BUCKETS = 1 << 13 };

/* Sign-extended, it has MARKER_ID on top. */
static inline int32_t marker_of(uint32_t path)
{
    return INT32_MIN + (int32_t)path;
}

static inline uint32_t marker_path(uint64_t word)
{
    return (uint32_t)word % PATH_CAPACITY;
}

static inline instruction_id word_id(uint64_t word)
{
    return (instruction_id)(word >> LOG_ID_SHIFT);
}

static inline uint64_t word_address(uint64_t word)
{
    return word & ((UINT64_C(1) << LOG_ID_SHIFT) - 1);
}

/* Registers are numbered from 1, so that 0 ends a list. */
enum { REGISTER_NUMBERS = 64, INPUTS_MAX = 5, ADDRESS_INPUTS_MAX = 2, OUTPUTS_MAX = 3 };
enum { MEMORY_INPUT = INPUTS_MAX };
enum { INSTRUCTION_BYTES_MAX = 15 };

struct described_instruction {
    uintptr_t pc;
    uintptr_t fixed_address; /* of an access that is not logged; else 0 */
    uint32_t file_address;
    site_id site;
    instruction_id next_in_bucket; /* 1 + an id, or 0 */
    uint8_t link;                  /* enum chain_link */
    uint8_t inputs[INPUTS_MAX], address_inputs[ADDRESS_INPUTS_MAX], outputs[OUTPUTS_MAX];
    uint8_t summands;          /* a bit for each input, and MEMORY_INPUT, that it only adds to */
    uint8_t divisor;           /* the register of a division; 0 if it is in memory */
    uint8_t words;             /* that it logs */
    uint8_t access_size;       /* of each */
    uint8_t lanes, lane_bytes; /* of FP arithmetic; else 0 */
    uint8_t shown_operands;    /* of it, that its code can copy for a look at their values */
    bool is_masked : 1;
    bool loads : 1, stores : 1;
    bool bypasses_caches : 1;
    bool is_private : 1;   /* its access is on the stack or in thread-local storage */
    bool is_vector : 1;    /* its data is in vector registers */
    bool is_predicted : 1; /* a conditional or indirect branch, other than a return */
    bool ends_iteration : 1;
    bool is_waiting : 1;
    uint8_t length, bytes[INSTRUCTION_BYTES_MAX]; /* a copy, since its library may be unloaded */
};

static inline bool is_fp_arithmetic(const struct described_instruction *instruction)
{
    return instruction->link >= LINK_ADD && instruction->link <= LINK_ROOT_64;
}

static inline bool is_division(const struct described_instruction *instruction)
{
    return instruction->link == LINK_INTEGER_DIVIDE || instruction->link == LINK_DIVIDE_32 ||
           instruction->link == LINK_DIVIDE_64;
}

/* Instructions that run one after the other. */
struct code_path {
    uint32_t first_step;
    uint16_t length, words;
    bool has_one_site;
    uint32_t runs; /* in the batch at hand */
};

struct observed_code {
    uint32_t instruction_count, path_count, step_count;
    instruction_id buckets[INSTRUCTION_BUCKETS];
    struct described_instruction instructions[INSTRUCTION_CAPACITY];
    struct code_path paths[PATH_CAPACITY];
    instruction_id steps[PATH_STEP_CAPACITY];
};

bool code_has_room(const struct observed_code *code, uint32_t steps);
void code_forget(struct observed_code *code);

/* The instruction at `pc`. If `*is_new`, it is zeroed but for its pc, and the caller describes it.
 */
instruction_id code_instruction_at(struct observed_code *code, uintptr_t pc, bool *is_new);

/* Makes `path`, which may be empty, one instruction longer. It must be the newest path. */
void code_extend_path(struct observed_code *code, struct code_path *path, instruction_id id);

/* Returns the index of a copy. */
uint32_t code_add_path(struct observed_code *code, const struct code_path *path);

static inline const struct described_instruction *
code_step(const struct observed_code *code, const struct code_path *path, size_t step)
{
    return &code->instructions[code->steps[path->first_step + step]];
}
