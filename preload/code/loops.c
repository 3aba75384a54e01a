/* A loop is what can reach an edge that leads back up the depth-first tree, from below that edge's
 * head. So the order of the blocks in memory does not matter. */
#include "preload/code/loops.h"

#include <string.h>
#include <sys/param.h>

/* Without an unwind table, a jump further ahead than this is taken for a call. */
enum { JUMP_WITHIN_FUNCTION_MAX = 2048 };

#define OUTSIDE UINT32_MAX

static bool falls_through(enum step_kind kind)
{
    return kind == STEP_ON || kind == STEP_JUMP_IF;
}

uintptr_t skip_padding(const struct loop_finder *finder, uintptr_t pc, uintptr_t limit)
{
    struct step step;

    for (; pc < limit; pc = step.next_pc) {
        finder->reader->read_step(finder->module, pc, limit, &step);
        if (!step.is_padding)
            break;
    }
    return pc;
}

/* Notes each branch, with the start of the block behind it in `pending`. Returns the end. */
static uintptr_t read_branches(struct loop_finder *finder, uintptr_t limit, bool find_end)
{
    uintptr_t pc = finder->start, furthest = pc;
    struct step step;

    finder->branch_count = finder->yield_count = 0;
    while (pc < limit) {
        uint32_t offset = (uint32_t)(pc - finder->start);

        finder->reader->read_step(finder->module, pc, limit, &step);
        pc = step.next_pc;
        if (step.yields && finder->yield_count < FUNCTION_YIELDS_MAX)
            finder->yields[finder->yield_count++] = offset;
        if (step.kind == STEP_ON)
            continue;
        bool stays = (step.kind == STEP_JUMP || step.kind == STEP_JUMP_IF) &&
                     step.target >= finder->start && step.target < limit;
        if (stays && (step.kind != STEP_JUMP || step.target < pc + JUMP_WITHIN_FUNCTION_MAX))
            furthest = MAX(furthest, step.target);
        if (!falls_through(step.kind))
            pc = skip_padding(finder, pc, limit);
        if (finder->branch_count < FUNCTION_BLOCKS_MAX) {
            finder->pending[finder->branch_count] = (uint32_t)(pc - finder->start);
            finder->branches[finder->branch_count++] =
                (struct branch){ offset, stays ? (uint32_t)(step.target - finder->start) : OUTSIDE,
                                 step.kind };
        }
        if (find_end && !falls_through(step.kind) && pc > furthest)
            return pc;
    }
    return limit;
}

static void add_block_start(struct loop_finder *finder, uint32_t offset, uint32_t size)
{
    if (offset < size)
        finder->starts_block[offset / 64] |= UINT64_C(1) << offset % 64;
}

static void make_blocks(struct loop_finder *finder, uint32_t size)
{
    memset(finder->starts_block, 0, howmany(size, 64) * sizeof(uint64_t));
    add_block_start(finder, 0, size);
    for (uint32_t i = 0; i < finder->branch_count; i++) {
        add_block_start(finder, finder->branches[i].target, size);
        add_block_start(finder, finder->pending[i], size);
    }
    for (uint32_t word = 0; word < howmany(size, 64); word++) {
        for (uint64_t bits = finder->starts_block[word]; bits; bits &= bits - 1)
            finder->blocks[++finder->block_count] =
                (struct basic_block){ .start = 64 * word + (uint32_t)__builtin_ctzll(bits) };
    }
}

static uint32_t block_at(const struct loop_finder *finder, uint32_t offset)
{
    uint32_t low = 1, high = finder->block_count + 1;

    while (high - low > 1) {
        uint32_t middle = low + (high - low) / 2;

        if (finder->blocks[middle].start <= offset)
            low = middle;
        else
            high = middle;
    }
    return low;
}

static void add_edge(struct loop_finder *finder, uint32_t from, uint32_t to)
{
    struct basic_block *blocks = finder->blocks;

    finder->edges[++finder->edge_count] =
        (struct flow_edge){ from, to, blocks[from].first_out, blocks[to].first_in };
    blocks[from].first_out = blocks[to].first_in = finder->edge_count;
}

/* A block that nothing leads to is taken for a case of the nearest indirect jump before it. */
static void make_edges(struct loop_finder *finder, uint32_t size)
{
    const struct branch *branch = finder->branches, *end = branch + finder->branch_count;
    uint32_t *switch_before = finder->by_entry, first_switch = 0, last_switch = 0;

    finder->edge_count = 0;
    for (uint32_t block = 1; block <= finder->block_count; block++) {
        bool is_last = block == finder->block_count;
        bool has_branch =
            branch < end && (is_last || branch->offset < finder->blocks[block + 1].start);

        switch_before[block] = last_switch;
        if (!is_last && (!has_branch || falls_through(branch->kind)))
            add_edge(finder, block, block + 1);
        if (!has_branch)
            continue;
        if (branch->target < size)
            add_edge(finder, block, block_at(finder, branch->target));
        if (branch->kind == STEP_JUMP_IF)
            finder->blocks[block].branch = 1 + branch->offset;
        if (branch->kind == STEP_JUMP_INDIRECT)
            last_switch = block;
        if (!first_switch)
            first_switch = last_switch;
        branch++;
    }
    for (uint32_t block = 2; first_switch && block <= finder->block_count; block++) {
        if (!finder->blocks[block].first_in)
            add_edge(finder, switch_before[block] ?: first_switch, block);
    }
}

/* Returns how many blocks it entered. by_entry has them in that order, from 1. */
static uint32_t search_depth_first(struct loop_finder *finder)
{
    struct basic_block *blocks = finder->blocks;
    uint32_t count = 0;

    for (uint32_t at = 1; at;) {
        struct basic_block *block = &blocks[at];

        if (!block->entered) {
            block->entered = ++count;
            finder->by_entry[count] = at;
            block->next_out = block->first_out;
        }
        if (!block->next_out) {
            block->left = count;
            at = block->parent;
            continue;
        }
        const struct flow_edge *edge = &finder->edges[block->next_out];
        block->next_out = edge->next_out;
        if (!blocks[edge->to].entered) {
            blocks[edge->to].parent = at;
            at = edge->to;
        }
    }
    return count;
}

static bool lies_below(const struct basic_block *block, const struct basic_block *head)
{
    return block->entered >= head->entered && block->entered <= head->left;
}

/* Inner loops come first, and then stand for all their blocks. */
static void collect_loop(struct loop_finder *finder, uint32_t head)
{
    struct basic_block *blocks = finder->blocks;
    uint32_t count = 0;

    finder->pending[count++] = head;
    while (count) {
        uint32_t at = finder->pending[--count];

        for (uint32_t edge = blocks[at].first_in; edge; edge = finder->edges[edge].next_in) {
            uint32_t from = finder->edges[edge].from;

            if (!lies_below(&blocks[from], &blocks[head]))
                continue;
            blocks[head].is_head = true;
            while (blocks[from].head)
                from = blocks[from].head;
            if (from != head) {
                blocks[from].head = head;
                finder->pending[count++] = from;
            }
        }
    }
}

static uint32_t head_of(const struct loop_finder *finder, uint32_t block)
{
    return finder->blocks[block].is_head ? block : finder->blocks[block].head;
}

static bool is_inside(const struct loop_finder *finder, uint32_t block, uint32_t head)
{
    while (block && block != head)
        block = finder->blocks[block].head;
    return block;
}

/* The test of a `for` or `while` has its line in the source. That is a jump that leaves the loop,
 * and best one that otherwise repeats it. */
static void name_loops(struct loop_finder *finder)
{
    for (uint32_t at = 1; at <= finder->block_count; at++) {
        const struct basic_block *block = &finder->blocks[at];
        uint32_t head = head_of(finder, at);
        struct basic_block *loop = &finder->blocks[head];
        bool leaves = false, repeats = false;

        for (uint32_t edge = block->first_out; head && edge; edge = finder->edges[edge].next_out) {
            leaves |= !is_inside(finder, finder->edges[edge].to, head);
            repeats |= finder->edges[edge].to == head;
        }
        if (block->branch && leaves && !loop->is_named_by_back_edge && (repeats || !loop->name)) {
            loop->name = block->branch;
            loop->is_named_by_back_edge = repeats;
        }
    }
}

static bool may_have_loops(const struct loop_finder *finder)
{
    for (uint32_t i = 0; i < finder->branch_count; i++) {
        if (finder->branches[i].target <= finder->branches[i].offset)
            return true;
    }
    return false;
}

uintptr_t loops_find(struct loop_finder *finder, uintptr_t start, uintptr_t limit, bool find_end)
{
    finder->start = start;
    finder->block_count = 0;
    uintptr_t end = read_branches(finder, limit, find_end);

    if (end - start > FUNCTION_SIZE_MAX || 2 * finder->branch_count >= FUNCTION_BLOCKS_MAX ||
        !may_have_loops(finder))
        return end;
    make_blocks(finder, (uint32_t)(end - start));
    make_edges(finder, (uint32_t)(end - start));
    for (uint32_t entered = search_depth_first(finder); entered > 0; entered--)
        collect_loop(finder, finder->by_entry[entered]);
    name_loops(finder);
    for (uint32_t i = 0; i < finder->yield_count; i++)
        finder->blocks[block_at(finder, finder->yields[i])].yields = true;
    return end;
}

uintptr_t loops_around(const struct loop_finder *finder, uint32_t block)
{
    uint32_t head = head_of(finder, block);
    const struct basic_block *loop = &finder->blocks[head];

    if (!head)
        return 0;
    return finder->start + (loop->name ? loop->name - 1 : loop->start);
}
