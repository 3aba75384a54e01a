#include "preload/engine/x86_64/code_reader.h"

#include "preload/engine/x86_64/cost.h"

uintptr_t slot_behind(const struct instruction *branch, const struct module *module)
{
    struct instruction stub;

    if (branch->flow == FLOW_CALL_INDIRECT || branch->flow == FLOW_JUMP_INDIRECT)
        return instruction_relative_address(branch);
    if ((branch->flow != FLOW_CALL && branch->flow != FLOW_JUMP) || branch->target < module->start)
        return 0;
    instruction_read_as_it_is(branch->target, module->end, &stub);
    if (stub.form.role == ROLE_BRANCH_LANDING)
        instruction_read_as_it_is(stub.next_pc, module->end, &stub);
    return stub.flow == FLOW_JUMP_INDIRECT ? instruction_relative_address(&stub) : 0;
}

static bool is_call(const struct instruction *instruction)
{
    return instruction->flow == FLOW_CALL || instruction->flow == FLOW_CALL_INDIRECT;
}

static bool yields(const struct instruction *instruction, const struct module *module)
{
    if (is_call(instruction))
        return module->yield_slot && slot_behind(instruction, module) == module->yield_slot;
    return instruction->form.role == ROLE_PAUSE;
}

static enum step_kind step_kind_of(enum flow flow)
{
    switch (flow) {
    case FLOW_JUMP_IF:
    case FLOW_JUMP_RCX:
        return STEP_JUMP_IF;
    case FLOW_JUMP:
        return STEP_JUMP;
    case FLOW_JUMP_INDIRECT:
        return STEP_JUMP_INDIRECT;
    case FLOW_RETURN:
    case FLOW_FAULT:
        return STEP_END;
    default:
        return STEP_ON;
    }
}

static void read_step(const struct module *module, uintptr_t pc, uintptr_t limit, struct step *step)
{
    struct instruction instruction;
    uintptr_t end_of_run = forms_skip_ordinary(pc, limit);

    if (end_of_run != pc) {
        *step = (struct step){ .next_pc = end_of_run, .kind = STEP_ON };
        return;
    }
    instruction_read_as_it_is(pc, limit, &instruction);
    if (instruction.flow == FLOW_UNSUPPORTED) {
        *step = (struct step){ .next_pc = pc + 1, .kind = STEP_ON };
        return;
    }
    *step = (struct step){
        .next_pc = instruction.next_pc,
        .target = instruction.target,
        .kind = step_kind_of(instruction.flow),
        .is_padding = instruction.form.role == ROLE_PADDING,
        .yields = yields(&instruction, module),
    };
}

/* What one iteration of a cycle does. Registers are sets of bits. */
struct iteration {
    bool yields, polls, works;
    bool changes_stack; /* as a counter does that is not kept in a register */
    uint16_t written;
    uint16_t read_from_before; /* before the iteration has written them */
    uint16_t changing;         /* that hold another value in each iteration */
};

static bool is_on_stack(const ZydisDecodedOperandMem *memory)
{
    return (memory->base == ZYDIS_REGISTER_RSP || memory->base == ZYDIS_REGISTER_RBP) &&
           memory->index == ZYDIS_REGISTER_NONE;
}

static void add_access(struct iteration *iteration, const ZydisDecodedInstruction *decoded,
                       const ZydisDecodedOperand *operand)
{
    bool is_atomic =
        (decoded->attributes & ZYDIS_ATTRIB_HAS_LOCK) || decoded->mnemonic == ZYDIS_MNEMONIC_XCHG;
    bool takes_lock = decoded->mnemonic == ZYDIS_MNEMONIC_XCHG ||
                      decoded->mnemonic == ZYDIS_MNEMONIC_CMPXCHG ||
                      decoded->mnemonic == ZYDIS_MNEMONIC_BTS;

    iteration->polls |= (operand->actions & ZYDIS_OPERAND_ACTION_MASK_READ) != 0;
    if (!(operand->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE) || (is_atomic && takes_lock))
        return;
    if (is_on_stack(&operand->mem))
        iteration->changes_stack = true;
    else
        iteration->works = true;
}

static bool is_vector_or_x87(ZydisRegister reg)
{
    return reg >= ZYDIS_REGISTER_ST0 && reg <= ZYDIS_REGISTER_ZMM31;
}

static void add_operands(struct iteration *iteration, const struct decoded_instruction *instruction)
{
    uint16_t read = 0, written = 0, address = 0;

    if (cost_only_names_an_address(&instruction->decoded))
        return;
    for (size_t i = 0; i < instruction->decoded.operand_count; i++) {
        const ZydisDecodedOperand *operand = &instruction->operands[i];

        if (operand->type == ZYDIS_OPERAND_TYPE_REGISTER) {
            iteration->works |= is_vector_or_x87(operand->reg.value);
            if (operand->actions &
                (ZYDIS_OPERAND_ACTION_MASK_READ | ZYDIS_OPERAND_ACTION_CONDWRITE))
                read |= register_bit_of(operand->reg.value);
            if (operand->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE)
                written |= register_bit_of(operand->reg.value);
        } else if (operand->type == ZYDIS_OPERAND_TYPE_MEMORY) {
            uint16_t parts =
                register_bit_of(operand->mem.base) | register_bit_of(operand->mem.index);

            read |= parts;
            if (operand->mem.type == ZYDIS_MEMOP_TYPE_AGEN)
                continue;
            address |= parts;
            add_access(iteration, &instruction->decoded, operand);
        }
    }
    /* A value that comes from a changing one changes too. */
    iteration->works |= (address & iteration->changing) != 0;
    iteration->read_from_before |= read & ~iteration->written;
    iteration->written |= written;
    iteration->changing =
        read & iteration->changing ? iteration->changing | written : iteration->changing & ~written;
}

static void scan_iteration(struct iteration *iteration, const struct module *module,
                           const struct code_range *cycle, size_t count)
{
    struct instruction instruction;
    struct decoded_instruction decoded;

    for (const struct code_range *range = cycle; range < cycle + count; range++) {
        for (uintptr_t pc = range->start; pc < range->end && !iteration->works;
             pc = instruction.next_pc) {
            instruction_read_as_it_is(pc, range->end, &instruction);
            enum flow flow = instruction.flow;
            if (yields(&instruction, module)) {
                iteration->yields = true;
            } else if (flow != FLOW_NEXT && flow != FLOW_JUMP && flow != FLOW_JUMP_IF) {
                iteration->works = true;
            } else {
                instruction_decode(&instruction, &decoded);
                add_operands(iteration, &decoded);
            }
        }
    }
}

/* A spin does no arithmetic, stores nothing but a lock, and loads from the same places in each
 * iteration. One that yields may count its iterations; one that does not must be the same in each.
 */
static bool only_waits(const struct module *module, const struct code_range *cycle, size_t count)
{
    struct iteration first = { .changing = 0 };

    scan_iteration(&first, module, cycle, count);
    uint16_t carried = first.read_from_before & first.written;
    if (first.works)
        return false;
    if (!first.yields)
        return first.polls && !carried && !first.changes_stack;
    struct iteration second = { .changing = carried };
    scan_iteration(&second, module, cycle, count);
    return !second.works;
}

const struct code_reader x86_code_reader = { read_step, only_waits };
