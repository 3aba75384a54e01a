#include "common/listing/control_flow.h"

#include <errno.h>
#include <stdlib.h>

size_t control_flow_index(const struct control_flow *flow, uint32_t address)
{
    const struct disassembled *code = flow->code->items;
    size_t low = 0;

    for (size_t high = flow->count; low < high;) {
        size_t middle = low + (high - low) / 2;

        if (code[middle].address < address)
            low = middle + 1;
        else
            high = middle;
    }
    return low < flow->count && code[low].address == address ? low : flow->count;
}

/* Passes something on along one way, and returns whether that changed a step. */
typedef bool way_visitor(struct flow_step *from, struct flow_step *to);

static bool visit_ways_from(const struct control_flow *flow, size_t index, way_visitor *visit)
{
    struct flow_step *from = &flow->steps[index];
    bool has_changed = false;

    if (!from->facts.never_falls_through && index + 1 < flow->count)
        has_changed |= visit(from, from + 1);
    if (from->target < flow->count)
        has_changed |= visit(from, &flow->steps[from->target]);
    for (size_t i = 0; from->facts.is_computed_jump && i < flow->count; i++) {
        if (flow->steps[i].is_case)
            has_changed |= visit(from, &flow->steps[i]);
    }
    return has_changed;
}

/* Going both up and down lets a change travel far in one round, whichever way it goes. */
static void visit_until_settled(const struct control_flow *flow, way_visitor *visit)
{
    for (bool has_changed = true; has_changed;) {
        has_changed = false;
        for (size_t i = 0; i < flow->count; i++)
            has_changed |= visit_ways_from(flow, i, visit);
        for (size_t i = flow->count; i-- > 0;)
            has_changed |= visit_ways_from(flow, i, visit);
    }
}

static bool raise_flag(bool *flag, bool condition)
{
    bool changes = condition && !*flag;

    *flag |= condition;
    return changes;
}

static bool pass_reach(struct flow_step *from, struct flow_step *to)
{
    return raise_flag(&to->is_reachable, from->is_reachable);
}

int control_flow_make(const struct disassembly *code, struct control_flow *flow)
{
    struct flow_step *steps = calloc(code->count + 1, sizeof(*steps));

    *flow = (struct control_flow){ code, steps, code->count };
    if (!steps)
        return -ENOMEM;
    for (size_t i = 0; i < flow->count; i++) {
        steps[i].facts = instruction_text_read(code->items[i].text);
        steps[i].target = control_flow_index(flow, steps[i].facts.target);
        steps[steps[i].target].starts_block = true;
    }
    for (size_t i = 1; i < flow->count; i++) {
        steps[i].is_case = steps[i - 1].facts.never_falls_through && !steps[i].starts_block;
        steps[i].starts_block |= steps[i - 1].facts.ends_block;
    }
    steps->is_reachable = true;
    visit_until_settled(flow, pass_reach);
    return 0;
}

/* The ways that count are those within the loop so far, but for those that repeat it. */
static bool pass_cycle(struct flow_step *from, struct flow_step *to)
{
    if (!from->is_in_loop || !to->is_in_loop || to->is_entry)
        return false;
    bool has_changed = raise_flag(&to->follows_branch, from->follows_branch);
    return raise_flag(&from->leads_to_branch, to->leads_to_branch) || has_changed;
}

static bool pass_entry(struct flow_step *from, struct flow_step *to)
{
    return raise_flag(&to->is_entry, from->is_reachable && !from->is_in_loop && to->is_in_loop);
}

static bool is_on_cycle(const struct flow_step *step)
{
    return step->follows_branch && step->leads_to_branch;
}

/* Narrows the loop to the cycles through the branch, if it has any. Returns their length. */
static size_t narrow_loop(const struct control_flow *flow, size_t branch)
{
    size_t length = 0;

    for (size_t i = 0; i < flow->count; i++)
        flow->steps[i].follows_branch = flow->steps[i].leads_to_branch = i == branch;
    visit_until_settled(flow, pass_cycle);
    for (size_t i = 0; i < flow->count; i++)
        length += is_on_cycle(&flow->steps[i]);
    if (length < 2)
        return 0;
    for (size_t i = 0; i < flow->count; i++)
        flow->steps[i].is_in_loop = is_on_cycle(&flow->steps[i]);
    flow->steps->is_entry = true;
    visit_until_settled(flow, pass_entry);
    return length;
}

/* Without the ways back to a loop's entry, only the cycles of the loops inside it are left. */
size_t control_flow_find_loop(struct control_flow *flow, uint32_t branch)
{
    size_t index = control_flow_index(flow, branch), length = 0;

    for (size_t i = 0; i < flow->count; i++) {
        flow->steps[i].is_in_loop = flow->steps[i].is_reachable;
        flow->steps[i].is_entry = false;
    }
    for (size_t inner; (inner = narrow_loop(flow, index)) != 0 && inner != length;)
        length = inner;
    for (size_t i = 0; length == 0 && i < flow->count; i++)
        flow->steps[i].is_in_loop = false;
    return length;
}
