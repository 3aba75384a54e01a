/* The state of a fragment while it is written, shared by the files that write its parts. */
#pragma once

#include "preload/code/sites.h"
#include "preload/engine/x86_64/cost.h"
#include "preload/engine/x86_64/stubs.h"

/* What the added code costs, for the time-inflated flag. docs/performance.md has the calibration.
 */
enum {
    OVERHEAD_COUNT_PS = 250,
    OVERHEAD_BORROW_PS = 300,
    OVERHEAD_COUNTDOWN_PS = 1000,
    OVERHEAD_INDIRECT_BRANCH_PS = 4000,
};

/* What the path from the fragment's entry to some point in it has cost. */
struct path {
    charge_id earlier; /* at other sites */
    site_id code_site;
    struct cost cost;
    uint32_t overhead_ps;
    charge_id price; /* of it all, unless the cost has grown since */
    bool has_grown;
};

/* The program's registers that the added code uses. One is given back only when the program needs
 * it or the fragment ends, so a run of instructions pays for it once. */
struct loans {
    uint16_t taken; /* a bit for each one whose value is only in its slot */
    uint16_t saved; /* a bit for each one whose slot has its value */
    enum reg far_base, log_cursor, log_address; /* NO_REGISTER unless taken for that */
    uintptr_t far_address;                      /* in far_base */
    int32_t logged_bytes;                       /* past log_cursor */
};

struct writer {
    struct engine *engine;
    struct assembler *code;
    enum mode mode;
    bool counts, logs;
    bool is_waiting;           /* the instruction in hand is in a spin loop, and costs nothing */
    bool is_hot;               /* worth slower translation */
    enum request exit_request; /* what its exits ask for */

    uintptr_t pc; /* the program's state is that before this instruction */
    struct module module;
    uintptr_t site_start, site_end;
    struct path path;
    struct loans loans;
    /* From the instruction in hand to the trace's end. */
    const struct instruction *ahead, *ahead_end;
};

/* writer.c: the position, the path and the loans. Each keeps the marks up to date. */

/* Makes the instruction the one in hand, and gives back the registers that it uses. */
void writer_begin(struct writer *writer, const struct instruction *instruction);
void writer_move_to(struct writer *writer, uintptr_t pc);
struct mark writer_state(struct writer *writer);
void writer_mark(struct writer *writer);

/* The caller marks, or moves on. */
void writer_charge(struct writer *writer, const struct instruction *instruction);
void writer_add_overhead(struct writer *writer, uint32_t overhead_ps);

void writer_borrow(struct writer *writer, enum reg reg);
/* Borrows the one of a set of bits that the program needs last. RCX and RSP are never chosen. */
enum reg writer_borrow_any(struct writer *writer, unsigned registers);
void writer_give_back(struct writer *writer, unsigned registers);
#define ALL_REGISTERS UINT16_MAX

/* copy.c: an instruction that passes control to the next one. */
void write_copy(struct writer *writer, const struct instruction *instruction);
void write_repeat(struct writer *writer, const struct instruction *instruction);
/* The target of an indirect jump, call or return. The register is borrowed already. */
void write_load_of_target(struct writer *writer, const struct instruction *branch, enum reg to);

/* count.c: the counter of the path so far. */

bool writer_has_cost(struct writer *writer);
/* Leaves the path empty, and no register borrowed. */
void write_count(struct writer *writer, uintptr_t next_pc);
/* Only bumps the counter. It leaves the flags alone, but needs RCX borrowed. */
void write_count_through_rcx(struct writer *writer);

/* exits.c: branches, and the ways out, each of which counts the path. */

void write_exit(struct writer *writer, uintptr_t target);
/* Where the conditional jump at `site` leads. */
void write_side_exit(struct writer *writer, uint32_t site, uintptr_t target);
/* Any instruction that ends a trace, other than a conditional jump on the flags. */
void write_last(struct writer *writer, const struct instruction *instruction);
/* Before an indirect branch that is followed. Returns the site of a jump that is taken if its
 * target is another, and that must lead to write_last. */
uint32_t write_guard(struct writer *writer, const struct instruction *branch);
/* What a followed jump, call or return does to the stack. */
void write_followed(struct writer *writer, const struct instruction *branch);

/* logging.c: the addresses that an instruction accesses. */
void write_log_of_accesses(struct writer *writer, const struct instruction *instruction);
void write_log_of_repeat(struct writer *writer);
