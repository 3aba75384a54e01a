#include "preload/code/stack_walk.h"

#include <errno.h>
#include <string.h>
#include <sys/param.h>

#include "preload/base/kernel.h"
#include "preload/code/sites.h"

enum { STEPS_MAX = 2048, PAGE_BYTES = 4096 };

/* Kernels in assembly keep buffers of up to some tens of KiB on their stack. */
enum { SCANNED_BYTES_MAX = 64 << 10, SCANNED_CALLS_MAX = 64, STALE_CALLS_MAX = 8 };

/* Above these, a return address may have a signature. */
#define ADDRESS_BITS ((uintptr_t)((UINT64_C(1) << 48) - 1))

/* The kernel reads the new mask before it looks at what to do with it. */
static bool is_readable(uintptr_t address)
{
    enum { NO_SUCH_CHANGE = -1, MASK_BYTES = 8 };

    return KERNEL_CALL(SYS_rt_sigprocmask, NO_SUCH_CHANGE, address, NULL, MASK_BYTES) == -EINVAL;
}

/* 0 if it cannot be read. */
static uintptr_t read_stack(struct stack_walker *walker, uintptr_t address)
{
    uintptr_t page = address / PAGE_BYTES * PAGE_BYTES;

    if (address % sizeof(uintptr_t) || page == 0)
        return 0;
    if (page < walker->readable_start || page >= walker->readable_end) {
        if (!is_readable(page))
            return 0;
        if (page != walker->readable_end)
            walker->readable_start = page;
        walker->readable_end = page + PAGE_BYTES;
    }
    return *(const volatile uintptr_t *)address;
}

static struct known_frame describe(const struct module *module, uintptr_t pc)
{
    struct known_frame frame = { .pc = pc, .kind = module->kind };
    struct site_range range;

    if (module->kind == MODULE_GENERATED && sites_find_sampled(pc, &range) == 0)
        frame.site = (struct site){ range.site.path, range.site.build_id, range.site.function, 0 };
    if (module->kind >= MODULE_GENERATED || !module->path || !module_is_mapped(module))
        return frame;
    const struct object object = object_of(module);
    const struct function_extent function = object_function_at(&object, module, pc);
    frame.site =
        (struct site){ module->path, object.build_id, (uint32_t)(function.start - object.bias),
                       (uint32_t)(pc - object.bias) };
    if (function.is_gap && module->kind != MODULE_WAITING && module->kind != MODULE_RUNTIME)
        frame.site.function = sites_find(module, pc).site.function;
    frame.rule = frame_rule_at(&function, pc);
    return frame;
}

/* NULL if there is no code. Only the innermost address is sure to be some. */
static const struct known_frame *look_up(struct stack_walker *walker, uintptr_t pc, bool is_sure)
{
    struct known_frame *known = &walker->known[((uint32_t)pc * 0x9e3779b9U >> 16) % KNOWN_FRAMES];
    struct module module;

    if (pc < PAGE_BYTES || pc > ADDRESS_BITS)
        return NULL;
    if (known->pc == pc)
        return known;
    if (is_sure ? modules_find(pc, &module) : modules_find_known(pc, &module))
        return NULL;
    *known = describe(&module, pc);
    return known;
}

static uintptr_t saved_value(struct stack_walker *walker, struct saved_register saved,
                             uintptr_t frame, uintptr_t frame_pointer)
{
    return read_stack(walker,
                      (saved.place == SAVED_IN_FRAME ? frame : frame_pointer) + saved.offset);
}

/* The caller's pc is inside its call, which may be its last instruction. */
static bool step_to_caller(struct stack_walker *walker, const struct frame_rule *rule,
                           struct frame_registers *registers)
{
    const struct frame_registers own = *registers;
    uintptr_t frame =
        (rule->base == FROM_STACK_POINTER ? own.stack_pointer : own.frame_pointer) + rule->offset;

    if (rule->base == FROM_SLOT_AT_FRAME_POINTER)
        frame = read_stack(walker, frame);
    if (rule->base == FROM_UNKNOWN || frame < own.stack_pointer)
        return false;
    uintptr_t returns_to =
        rule->return_address.place == SAVED_NOWHERE
            ? own.link
            : saved_value(walker, rule->return_address, frame, own.frame_pointer);
    *registers =
        (struct frame_registers){ (returns_to & ADDRESS_BITS) - 1, frame, own.frame_pointer, 0 };
    if (rule->frame_pointer.place == SAVED_IN_FRAME ||
        rule->frame_pointer.place == SAVED_AT_FRAME_POINTER)
        registers->frame_pointer =
            saved_value(walker, rule->frame_pointer, frame, own.frame_pointer);
    return returns_to != 0;
}

static void add_frame(struct stack_walker *walker, const struct known_frame *frame)
{
    const struct site *last = walker->depth ? &walker->frames[walker->depth - 1].site : NULL;

    if (!last || last->path != frame->site.path || last->function != frame->site.function)
        walker->frames[walker->depth++] = *frame;
}

/* Adds the frames from that of `registers` outwards. Returns whether it reached the outermost. */
static bool walk_from(struct stack_walker *walker, struct frame_registers registers)
{
    for (size_t step = 0; step < STEPS_MAX && walker->depth < STACK_DEPTH_MAX; step++) {
        const struct known_frame *frame = look_up(walker, registers.pc, walker->depth == 0);

        if (!frame)
            return false;
        add_frame(walker, frame);
        if (frame->rule.base != FROM_UNKNOWN && frame->rule.return_address.place == SAVED_LOST)
            return true;
        if (!step_to_caller(walker, &frame->rule, &registers))
            return false;
    }
    return false;
}

/* 0 if no direct call ends before `returns_to`. */
static uintptr_t direct_call_target(uintptr_t returns_to)
{
    const uint8_t *bytes = (const uint8_t *)returns_to - sizeof(uint64_t);

    return is_readable((uintptr_t)bytes) && arch_ends_with_call(bytes) ? arch_call_target(bytes)
                                                                       : 0;
}

static bool is_in_innermost(const struct stack_walker *walker, const struct known_frame *frame)
{
    const struct site *innermost = &walker->frames[0].site;

    return frame && frame->site.path == innermost->path &&
           frame->site.function == innermost->function;
}

/* A frame that is never written keeps the return addresses of calls that have ended, and those lead
 * out through the true caller. */
static void drop_stale_callers(struct stack_walker *walker)
{
    for (size_t level = 1; level < MIN(walker->depth, STALE_CALLS_MAX + 2); level++) {
        uintptr_t target = direct_call_target(walker->frames[level].pc + 1);

        if (is_in_innermost(walker, look_up(walker, target, false))) {
            memmove(walker->frames + 1, walker->frames + level,
                    (walker->depth - level) * sizeof(*walker->frames));
            walker->depth -= level - 1;
            return;
        }
    }
}

/* A call into another file goes through a stub, so only one within a file can be checked. */
static bool may_have_called_innermost(struct stack_walker *walker, uintptr_t returns_to)
{
    const struct known_frame *caller = look_up(walker, returns_to - 1, false);
    const struct site *innermost = &walker->frames[0].site;
    const uint8_t *bytes = (const uint8_t *)returns_to - sizeof(uint64_t);

    if (!caller || caller->rule.base == FROM_UNKNOWN || !is_readable((uintptr_t)bytes) ||
        !arch_ends_with_call(bytes))
        return false;
    if (!arch_call_target(bytes))
        return true;
    bool is_in_same_file = caller->site.path == innermost->path;
    const struct known_frame *target = look_up(walker, arch_call_target(bytes), false);
    if (is_in_same_file && is_in_innermost(walker, target))
        return true;
    /* Stubs have no rule that is followed here. */
    return target && target->rule.base == FROM_UNKNOWN && !is_in_same_file;
}

/* Assembly and generated code often have no unwind table, or a wrong one. Their caller is then the
 * first return address on the stack from which the tables lead all the way out. */
static bool walk_from_scanned_caller(struct stack_walker *walker, struct frame_registers registers)
{
    unsigned calls = 0;

    for (uintptr_t slot = registers.stack_pointer;
         slot < registers.stack_pointer + SCANNED_BYTES_MAX && calls < SCANNED_CALLS_MAX;
         slot += sizeof(uintptr_t)) {
        uintptr_t word = read_stack(walker, slot);

        if (slot >= walker->readable_end)
            break;
        if (!may_have_called_innermost(walker, word))
            continue;
        walker->depth = 1;
        calls++;
        if (walk_from(walker, (struct frame_registers){ word - 1, slot + sizeof(word),
                                                        registers.frame_pointer, 0 })) {
            drop_stale_callers(walker);
            return true;
        }
    }
    walker->depth = 1;
    return false;
}

void stack_walk(struct stack_walker *walker, struct frame_registers registers)
{
    walker->depth = 0;
    walker->readable_start = walker->readable_end = 0;
    if (modules_hold())
        return;
    if (walker->generation != modules_generation())
        memset(walker->known, 0, sizeof(walker->known));
    walker->generation = modules_generation();
    walker->is_whole = walk_from(walker, registers);
    if (!walker->is_whole && walker->depth == 1)
        walker->is_whole = walk_from_scanned_caller(walker, registers);
    modules_release();
}
