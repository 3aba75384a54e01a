/* The state of a fragment while it is written, shared by the files that write its parts. */
#pragma once

#include "preload/code/sites.h"
#include "preload/engine/x86_64/cost.h"
#include "preload/engine/x86_64/overhead.h"
#include "preload/engine/x86_64/stubs.h"

/* What the path from the fragment's entry to some point in it has cost. */
struct path_cost {
    charge_id earlier; /* what has been settled, as at other sites */
    site_id code_site;
    struct cost cost;
    uint32_t overhead_slots;
    charge_id price; /* of it all, unless the cost has grown since */
    bool has_grown;
    tally_id earlier_operations;
    struct operation_counts operations;
};

/* The program's registers that the added code uses. One is restored only when the program needs
 * it or the fragment ends, so a run of instructions pays for it once. */
struct scratch_registers {
    uint16_t reserved; /* a bit for each one whose value is only in its slot */
    uint16_t saved;    /* a bit for each one whose slot has its value */
    enum reg far_base, log_cursor, log_address; /* NO_REGISTER unless reserved for that */
    uintptr_t far_address;                      /* in far_base */
    int32_t logged_bytes;                       /* past log_cursor */
};

struct emitter {
    struct engine *engine;
    struct assembler *code;
    enum mode mode;
    bool counts;
    uint64_t **log_cursor;          /* the engine's slot for it; NULL if the code logs nothing */
    struct observed_code *observed; /* NULL unless it logs for a window */
    struct code_path logged_path;   /* since its last marker */
    bool is_waiting;      /* the current instruction is in a spin loop, and costs nothing */
    site_id entered_call; /* if the fragment is where the program enters MPI or OpenMP */
    bool makes_side_traces;
    enum dispatch_request exit_request; /* what its exits ask for */

    uintptr_t pc; /* the program's state is that before this instruction */
    /* By the branches that the trace leaves out. They make up for later overhead. */
    uint32_t saved_slots;
    bool is_in_run_of_copies; /* so the last state map holds for this instruction too */
    struct module module;
    struct site_range site_range;
    struct path_cost path;
    struct scratch_registers scratch;
    /* From the current instruction to the trace's end. */
    const struct instruction *ahead, *ahead_end;
};

/* emitter.c: the position, the path and the scratch registers. Each keeps the state maps current.
 */

/* Makes the instruction the current one. */
void emitter_prepare(struct emitter *emitter, const struct instruction *instruction);
/* The same, right before it is written: also releases the registers that it uses. */
void emitter_begin(struct emitter *emitter, const struct instruction *instruction);
/* Adds the current instruction to the operations of the path. */
void emitter_add_operations(struct emitter *emitter);
void emitter_move_to(struct emitter *emitter, uintptr_t pc);
/* Moves all that the path has cost so far into `earlier` and `earlier_operations`. */
void emitter_settle_path(struct emitter *emitter);
struct state_map emitter_state(struct emitter *emitter);
void emitter_record_state(struct emitter *emitter);

/* The caller records the state, or moves on. */
void emitter_charge(struct emitter *emitter, const struct instruction *instruction);
void emitter_add_overhead(struct emitter *emitter, uint32_t slots);

/* Reserving a register spills it to its slot, and releasing it restores it. */
void emitter_reserve(struct emitter *emitter, enum reg reg);
/* Reserves the one of a set of bits that the program needs last. RCX and RSP are never chosen. */
enum reg emitter_reserve_any(struct emitter *emitter, unsigned registers);
/* For a constant that is used at once. */
enum reg emitter_reserve_for_constant(struct emitter *emitter);
void emitter_release(struct emitter *emitter, unsigned registers);
#define ALL_REGISTERS UINT16_MAX

/* entries.c: the way into a fragment. */

enum { LOOP_ALIGNMENT = 64 };

/* Sets the fragment's offset. */
void emit_entry(struct emitter *emitter, struct fragment *fragment);
/* The test for zero that keeps the flags has only a short reach, so its target comes before the
 * fragment's entry. Returns the offset of that target. */
uint32_t emit_request_before_entry(const struct emitter *at_entry, enum dispatch_request request,
                                   uint16_t spilled, uint32_t subject);

/* copy.c: an instruction that passes control to the next one. */
void emit_copy(struct emitter *emitter, const struct instruction *instruction);
void emit_repeat(struct emitter *emitter, const struct instruction *instruction);
/* The target of an indirect jump, call or return. The register is reserved already. */
void emit_load_of_target(struct emitter *emitter, const struct instruction *branch, enum reg to);

/* count.c: the counter of the path so far. */

bool emitter_has_cost(struct emitter *emitter);
bool emitter_may_change_flags(const struct emitter *emitter);
/* Leaves the path empty, and no register reserved. */
void emit_count(struct emitter *emitter, uintptr_t next_pc);
/* Only bumps the counter. It leaves the flags alone, but needs RCX reserved. */
void emit_count_through_rcx(struct emitter *emitter);

/* exits.c: branches, and the ways out, each of which counts the path. */

void emit_exit(struct emitter *emitter, uintptr_t target);
/* Where the conditional `jump` leads. */
void emit_side_exit(struct emitter *emitter, uint32_t jump, uintptr_t target);
/* The same, and it gets a side trace after `countdown` runs. */
void emit_exit_to_side_trace(struct emitter *emitter, uint32_t jump, uintptr_t target,
                             uint64_t countdown);
/* Any instruction that ends a trace, other than a conditional jump on the flags. */
void emit_last(struct emitter *emitter, const struct instruction *instruction);
/* Before an indirect branch that is followed. Returns a jump that is taken if its
 * target is another, and that must lead to emit_last. */
uint32_t emit_guard(struct emitter *emitter, const struct instruction *branch);
/* Before an instruction with a guarded return. Returns a jump that is taken if the return address
 * is another, and that must lead to an exit to this instruction. */
uint32_t emit_early_guard(struct emitter *emitter, const struct instruction *instruction);
/* What a followed jump, call or return does to the stack. */
void emit_followed(struct emitter *emitter, const struct instruction *branch);

/* logging.c: the addresses that an instruction accesses. */
void emit_log_of_accesses(struct emitter *emitter, const struct instruction *instruction);
void emit_log_of_repeat(struct emitter *emitter);
/* For a window: adds the current instruction to the logged path; and ends that with its marker. */
void emitter_observe(struct emitter *emitter);
void emit_marker(struct emitter *emitter);
