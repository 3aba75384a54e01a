/* Fills an ISA's patterns in. */
#include <stdlib.h>
#include <sys/param.h>

#include "cli/bench/kernels/kernel.h"

/* Registers are counted from the first of their range. Those after the reserved ones accumulate. */
enum { ONE_REGISTER, SCRATCH_REGISTER, STORED_REGISTER };

struct writer {
    FILE *file;
    char *text;
    size_t size;
    const struct kernel *kernel;
    const struct isa_patterns *isa;
    const struct type_patterns *type;
    unsigned first_register, register_step, register_count, reserved_registers;
    uint32_t operations_done, accesses_done, stream_accesses_done[STREAM_COUNT];
};

struct operands {
    unsigned data_register;
    const char *cursor, *start;
    uint32_t offset, offset_left;
};

static long number_for(const struct writer *writer, char letter, struct operands operands)
{
    const struct kernel *kernel = writer->kernel;
    long element_bytes = data_type_bytes(kernel->type), width = isa_vector_bytes(kernel->isa);
    long asked_bytes = (long)kernel->vector.bytes * kernel->vector.grouping;

    switch (letter) {
    case 'd':
        return writer->first_register + writer->register_step * operands.data_register;
    case 'o':
        return writer->first_register + writer->register_step * ONE_REGISTER;
    case 's':
        return writer->first_register + writer->register_step * SCRATCH_REGISTER;
    case 'n':
        return operands.offset * (width > 0 ? width : element_bytes);
    case 'k':
        return operands.offset;
    case 'r':
        return operands.offset_left;
    case 'l':
        return asked_bytes ?: -1;
    case 'e':
        return asked_bytes / element_bytes ?: -1;
    default:
        return kernel->vector.grouping;
    }
}

static void emit_with(struct writer *writer, const char *pattern, struct operands operands)
{
    if (!pattern)
        return;
    fputc('\t', writer->file);
    for (const char *c = pattern; *c; c++) {
        if (*c == ';')
            fputs("\n\t", writer->file);
        else if (*c != '@')
            fputc(*c, writer->file);
        else if (*++c == 'p' || *c == 'b')
            fprintf(writer->file, "%s", *c == 'p' ? operands.cursor : operands.start);
        else
            fprintf(writer->file, "%ld", number_for(writer, *c, operands));
    }
    fputc('\n', writer->file);
}

static void emit(struct writer *writer, const char *pattern)
{
    emit_with(writer, pattern, (struct operands){ .cursor = "", .start = "" });
}

static bool begin_function(struct writer *writer, const struct kernel *kernel)
{
    const struct isa_patterns *isa = patterns_of(kernel->isa);
    struct register_range range =
        kernel->type <= TYPE_BF16 ? isa->float_registers : isa->integer_registers;
    unsigned step = isa->groups_registers ? MAX(kernel->vector.grouping, 1) : 1;

    *writer = (struct writer){
        .kernel = kernel,
        .isa = isa,
        .type = &isa->types[kernel->type],
        .first_register = range.first,
        .register_step = step,
        .register_count = range.count / step,
        .reserved_registers = kernel->pattern_count             ? STORED_REGISTER + 1
                              : kernel->operation == OP_FMA_ADD ? SCRATCH_REGISTER + 1
                                                                : ONE_REGISTER + 1,
    };
    writer->file = open_memstream(&writer->text, &writer->size);
    if (!writer->file)
        return false;
    emit(writer, isa->family->enter);
    emit(writer, isa->enter);
    return true;
}

static char *end_function(struct writer *writer)
{
    emit(writer, writer->isa->leave);
    emit(writer, writer->isa->family->leave);
    if (fclose(writer->file) == 0)
        return writer->text;
    free(writer->text);
    return NULL;
}

static void begin_loops(struct writer *writer)
{
    fputs("1:\n", writer->file);
    emit(writer, writer->isa->family->start_pass);
    fputs("2:\n", writer->file);
}

static void emit_for_streams(struct writer *writer, const char *pattern)
{
    const struct family_patterns *family = writer->isa->family;

    for (unsigned i = 0; i < STREAM_COUNT; i++) {
        struct stream stream = kernel_stream(writer->kernel, i);

        if (stream.accesses)
            emit_with(writer, pattern,
                      (struct operands){ .cursor = family->cursors[i],
                                         .start = family->starts[i],
                                         .offset = stream.step,
                                         .offset_left = stream.step - stream.accesses });
    }
}

static void end_loops(struct writer *writer)
{
    emit_for_streams(writer, writer->isa->advance);
    emit(writer, writer->isa->family->end_block);
    emit_for_streams(writer, writer->isa->family->rewind);
    emit(writer, writer->isa->family->end_pass);
}

/* Values start as ordinary numbers from the data. Adding 1 to them, or multiplying or dividing
 * them by it, never makes them subnormal or infinite, which some cores would slow down for. */
static void load_registers(struct writer *writer)
{
    const struct family_patterns *family = writer->isa->family;
    struct operands one = { .data_register = ONE_REGISTER, .cursor = family->ones };
    struct operands data = { .data_register = STORED_REGISTER, .cursor = family->cursors[0] };

    if (!writer->kernel->operation_count) {
        emit_with(writer, writer->type->load, data);
        return;
    }
    emit_with(writer, writer->type->load, one);
    for (data.data_register = 1; data.data_register < writer->register_count; data.data_register++)
        emit_with(writer, writer->type->load, data);
}

static unsigned free_register(const struct writer *writer, uint32_t turn)
{
    return writer->reserved_registers +
           turn % (writer->register_count - writer->reserved_registers);
}

static void emit_operation(struct writer *writer)
{
    emit_with(
        writer, writer->type->operations[writer->kernel->operation],
        (struct operands){ .data_register = free_register(writer, writer->operations_done++) });
}

static void emit_access(struct writer *writer)
{
    const struct kernel *kernel = writer->kernel;
    uint32_t turn = writer->accesses_done++;
    uint32_t place = turn % (kernel->pattern.loads + kernel->pattern.stores);
    bool is_store = place >= kernel->pattern.loads;
    unsigned stream = is_store ? STORE_STREAM : kernel_stream(kernel, 1).accesses ? place % 2 : 0;
    /* In-order cores wait when two loads in a row write one register. */
    unsigned loaded = kernel->operation_count ? SCRATCH_REGISTER : free_register(writer, turn);
    struct operands operands = { .data_register = is_store ? STORED_REGISTER : loaded,
                                 .cursor = writer->isa->family->cursors[stream],
                                 .offset = writer->stream_accesses_done[stream]++ };

    emit_with(writer, is_store ? writer->type->store : writer->type->load, operands);
    emit_with(writer, writer->isa->after_access, operands);
}

/* Whichever kind is further behind gets its next run, which spreads both evenly. */
static void emit_block(struct writer *writer)
{
    const struct kernel *kernel = writer->kernel;
    uint64_t operations = kernel->operation_count, accesses = kernel_accesses(kernel);

    while (writer->operations_done < operations || writer->accesses_done < accesses) {
        if (writer->accesses_done < accesses &&
            writer->accesses_done * operations <= writer->operations_done * accesses) {
            for (uint32_t i = 0;
                 i < kernel->interleaving.memory && writer->accesses_done < accesses; i++)
                emit_access(writer);
        } else {
            for (uint32_t i = 0;
                 i < kernel->interleaving.arithmetic && writer->operations_done < operations; i++)
                emit_operation(writer);
        }
    }
}

char *kernel_assembly(const struct kernel *kernel)
{
    struct writer writer;

    if (!begin_function(&writer, kernel))
        return NULL;
    emit(&writer, writer.type->setup);
    load_registers(&writer);
    begin_loops(&writer);
    emit_block(&writer);
    end_loops(&writer);
    return end_function(&writer);
}

char *probe_assembly(enum isa isa, struct vector_shape vector)
{
    const struct kernel kernel = { .isa = isa, .vector = vector };
    struct writer writer;

    if (!begin_function(&writer, &kernel))
        return NULL;
    emit(&writer, writer.isa->probe);
    return end_function(&writer);
}

char *clock_assembly(const struct family_patterns *family, enum clock_chain chain)
{
    bool adds = chain == CHAIN_OF_ADDS;
    int step_cycles = adds ? 1 : family->least_multiply_cycles;
    struct kernel kernel = { 0 };
    struct writer writer;

    /* A family's first ISA is its scalar one. */
    while (!patterns_of(kernel.isa) || patterns_of(kernel.isa)->family != family)
        kernel.isa++;
    if (!begin_function(&writer, &kernel))
        return NULL;
    begin_loops(&writer);
    for (int cycles = 0; cycles < CLOCK_CYCLES_PER_BLOCK; cycles += step_cycles)
        emit(&writer, adds ? family->clock_add : family->clock_multiply);
    end_loops(&writer);
    return end_function(&writer);
}
