#include "preload/engine/x86_64/checks.h"

#include <string.h>
#include <sys/param.h>

enum { READING_ATTEMPTS = 8 };

/* A program that writes its code through another mapping must run one of these before it. */
static bool serialises(const struct decoded_instruction *instruction)
{
    return instruction->decoded.mnemonic == ZYDIS_MNEMONIC_CPUID ||
           instruction->decoded.mnemonic == ZYDIS_MNEMONIC_SERIALIZE;
}

static size_t read_up_to_change(struct trace *trace, uintptr_t pc, const struct module *module)
{
    trace_read(trace, pc, module);
    for (size_t i = 0; i < trace->length; i++) {
        struct decoded_instruction instruction;

        instruction_decode(&trace->instructions[i], &instruction);
        if (instruction.flow == FLOW_UNSUPPORTED || serialises(&instruction) ||
            (module->is_writable && decoded_may_store(&instruction)))
            trace->length = i + 1;
    }
    return trace->length ? trace->instructions[trace->length - 1].next_pc - pc : 0;
}

/* Another thread may be writing it. The copy is older than all that is made from the bytes, so the
 * comparison fails if they changed meanwhile. */
void trace_read_generated(struct trace *trace, uintptr_t pc, const struct module *module,
                          struct trace_bytes *copy)
{
    size_t size = read_up_to_change(trace, pc, module);

    for (int attempt = 0; attempt < READING_ATTEMPTS; attempt++) {
        copy->size = size;
        memcpy(copy->bytes, (const void *)pc, size);
        size = read_up_to_change(trace, pc, module);
        if (size == copy->size)
            return;
    }
    trace->length = 0;
}

static bool uses_vector_register(const struct decoded_instruction *instruction)
{
    for (size_t i = 0; i < instruction->decoded.operand_count; i++) {
        const ZydisDecodedOperand *operand = &instruction->operands[i];

        if (operand->type == ZYDIS_OPERAND_TYPE_REGISTER &&
            operand->reg.value >= ZYDIS_REGISTER_XMM0 && operand->reg.value <= ZYDIS_REGISTER_ZMM31)
            return true;
    }
    return false;
}

/* The loop cannot change itself, or it would have ended at a store. Another thread's change may be
 * seen late, as on the CPU; but a loop that does no arithmetic may be waiting for just that. */
bool loop_may_change(const struct trace *trace, const struct module *module)
{
    if (module->is_private && !module->is_writable)
        return false;
    for (size_t i = 0; i < trace->length; i++) {
        struct decoded_instruction instruction;

        instruction_decode(&trace->instructions[i], &instruction);
        if (instruction.flow != FLOW_UNSUPPORTED && uses_vector_register(&instruction))
            return false;
    }
    return true;
}

/* A subtraction leaves the flags as they are. No byte outside the trace is read. */
void emit_comparison(struct emitter *emitter, const struct trace_bytes *copy, uint32_t when_changed)
{
    struct assembler *code = emitter->code;
    size_t width = sizeof(uint64_t);

    while (width > copy->size)
        width /= 2;
    emitter_reserve(emitter, RAX);
    emitter_reserve(emitter, RCX);
    for (size_t done = 0; done < copy->size; done += width) {
        size_t offset = MIN(done, copy->size - width);
        uint64_t expected = 0;

        memcpy(&expected, copy->bytes + offset, width);
        x86_load_rax_from_afar(code, emitter->pc + offset, width);
        x86_set(code, RCX, 0 - expected);
        x86_add(code, RCX, RCX, RAX, 0);
        uint32_t is_same = x86_skip_if_rcx_is_zero(code);
        assembler_link(code, x86_jump(code), when_changed);
        x86_land(code, is_same);
        emitter_add_overhead(emitter, SLOTS_OF_COMPARISON);
    }
}
