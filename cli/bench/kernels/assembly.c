/* Fills an ISA's patterns in. */
#include <errno.h>
#include <stdlib.h>
#include <sys/param.h>

#include "cli/bench/kernels/kernel.h"
#include "cli/bench/kernels/rate_patterns.h"

/* Registers are counted from the first of their range. Those after the reserved ones accumulate. */
enum { ONE_REGISTER, SCRATCH_REGISTER, STORED_REGISTER };

/* As a vector length, this asks the CPU for the longest that it has. */
enum { LONGEST_VECTOR = -1 };

struct kernel_code {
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

static long number_for(const struct kernel_code *code, char letter, struct operands operands)
{
    const struct kernel *kernel = code->kernel;
    long element_bytes = data_type_bytes(kernel->type), width = isa_vector_bytes(kernel->isa);
    long asked_bytes = (long)kernel->vector.bytes * kernel->vector.grouping;

    switch (letter) {
    case 'd':
        return code->first_register + code->register_step * operands.data_register;
    case 'o':
        return code->first_register + code->register_step * ONE_REGISTER;
    case 's':
        return code->first_register + code->register_step * SCRATCH_REGISTER;
    case 'n':
        return operands.offset * (width > 0 ? width : element_bytes);
    case 'k':
        return operands.offset;
    case 'r':
        return operands.offset_left;
    case 'l':
        return asked_bytes ? asked_bytes : LONGEST_VECTOR;
    case 'e':
        if (asked_bytes <= 0 || asked_bytes < element_bytes)
            return LONGEST_VECTOR;
        return asked_bytes / element_bytes;
    default:
        return kernel->vector.grouping;
    }
}

static void emit_value(struct kernel_code *code, char letter, struct operands operands)
{
    if (letter == 'p')
        fprintf(code->file, "%s", operands.cursor);
    else if (letter == 'b')
        fprintf(code->file, "%s", operands.start);
    else
        fprintf(code->file, "%ld", number_for(code, letter, operands));
}

static void emit_with(struct kernel_code *code, const char *pattern, struct operands operands)
{
    if (!pattern)
        return;
    fputc('\t', code->file);
    for (const char *c = pattern; *c; c++) {
        if (*c == ';')
            fputs("\n\t", code->file);
        else if (*c != '@')
            fputc(*c, code->file);
        else
            emit_value(code, *++c, operands);
    }
    fputc('\n', code->file);
}

static void emit(struct kernel_code *code, const char *pattern)
{
    emit_with(code, pattern, (struct operands){ .cursor = "", .start = "" });
}

static unsigned reserved_registers(const struct kernel *kernel)
{
    if (kernel->pattern_count)
        return STORED_REGISTER + 1;
    return kernel->operation == OP_FMA_ADD ? SCRATCH_REGISTER + 1 : ONE_REGISTER + 1;
}

static int begin_function(struct kernel_code *code, const struct kernel *kernel)
{
    const struct isa_patterns *isa = patterns_of(kernel->isa);
    struct register_range range =
        kernel->type <= TYPE_BF16 ? isa->float_registers : isa->integer_registers;
    unsigned step = isa->groups_registers ? MAX(kernel->vector.grouping, 1) : 1;

    *code = (struct kernel_code){
        .kernel = kernel,
        .isa = isa,
        .type = &isa->types[kernel->type],
        .first_register = range.first,
        .register_step = step,
        .register_count = range.count / step,
        .reserved_registers = reserved_registers(kernel),
    };
    code->file = open_memstream(&code->text, &code->size);
    if (!code->file)
        return -ENOMEM;
    emit(code, isa->family->enter);
    emit(code, isa->enter);
    return 0;
}

static char *end_function(struct kernel_code *code)
{
    emit(code, code->isa->leave);
    emit(code, code->isa->family->leave);
    if (fclose(code->file) == 0)
        return code->text;
    free(code->text);
    return NULL;
}

static void begin_loops(struct kernel_code *code)
{
    fputs("1:\n", code->file);
    emit(code, code->isa->family->start_pass);
    fputs("2:\n", code->file);
}

static void emit_for_streams(struct kernel_code *code, const char *pattern)
{
    const struct family_patterns *family = code->isa->family;

    for (unsigned i = 0; i < STREAM_COUNT; i++) {
        struct stream stream = kernel_stream(code->kernel, i);

        if (stream.accesses)
            emit_with(code, pattern,
                      (struct operands){ .cursor = family->cursors[i],
                                         .start = family->starts[i],
                                         .offset = stream.step,
                                         .offset_left = stream.step - stream.accesses });
    }
}

static void end_loops(struct kernel_code *code)
{
    emit_for_streams(code, code->isa->advance);
    emit(code, code->isa->family->end_block);
    emit_for_streams(code, code->isa->family->rewind);
    emit(code, code->isa->family->end_pass);
}

/* Values start as ordinary numbers from the data. Adding 1 to them, or multiplying or dividing
 * them by it, never makes them subnormal or infinite, which some cores would slow down for. */
static void load_registers(struct kernel_code *code)
{
    const struct family_patterns *family = code->isa->family;
    struct operands one = { .data_register = ONE_REGISTER, .cursor = family->ones };
    struct operands data = { .data_register = STORED_REGISTER, .cursor = family->cursors[0] };

    if (!code->kernel->operation_count) {
        emit_with(code, code->type->load, data);
        return;
    }
    emit_with(code, code->type->load, one);
    for (data.data_register = 1; data.data_register < code->register_count; data.data_register++)
        emit_with(code, code->type->load, data);
}

static unsigned free_register(const struct kernel_code *code, uint32_t turn)
{
    return code->reserved_registers + turn % (code->register_count - code->reserved_registers);
}

static void emit_operation(struct kernel_code *code)
{
    emit_with(code, code->type->operations[code->kernel->operation],
              (struct operands){ .data_register = free_register(code, code->operations_done++) });
}

static void emit_access(struct kernel_code *code)
{
    const struct kernel *kernel = code->kernel;
    uint32_t turn = code->accesses_done++;
    uint32_t place = turn % (kernel->pattern.loads + kernel->pattern.stores);
    bool is_store = place >= kernel->pattern.loads;
    unsigned load_streams = kernel_stream(kernel, 1).accesses ? 2 : 1;
    unsigned stream = is_store ? STORE_STREAM : place % load_streams;
    /* In-order cores wait when two loads in a row write one register. */
    unsigned loaded = kernel->operation_count ? SCRATCH_REGISTER : free_register(code, turn);
    struct operands operands = { .data_register = is_store ? STORED_REGISTER : loaded,
                                 .cursor = code->isa->family->cursors[stream],
                                 .offset = code->stream_accesses_done[stream]++ };

    emit_with(code, is_store ? code->type->store : code->type->load, operands);
    emit_with(code, code->isa->after_access, operands);
}

/* Whichever kind is further behind gets its next run, which spreads both evenly. */
static void emit_block(struct kernel_code *code)
{
    const struct kernel *kernel = code->kernel;
    uint64_t operations = kernel->operation_count, accesses = kernel_accesses(kernel);

    while (code->operations_done < operations || code->accesses_done < accesses) {
        if (code->accesses_done < accesses &&
            code->accesses_done * operations <= code->operations_done * accesses) {
            for (uint32_t i = 0; i < kernel->interleaving.memory && code->accesses_done < accesses;
                 i++)
                emit_access(code);
        } else {
            for (uint32_t i = 0;
                 i < kernel->interleaving.arithmetic && code->operations_done < operations; i++)
                emit_operation(code);
        }
    }
}

char *kernel_assembly(const struct kernel *kernel)
{
    struct kernel_code code;

    if (begin_function(&code, kernel) != 0)
        return NULL;
    emit(&code, code.type->setup);
    load_registers(&code);
    begin_loops(&code);
    emit_block(&code);
    end_loops(&code);
    return end_function(&code);
}

char *probe_assembly(enum isa isa, struct vector_shape vector)
{
    const struct kernel kernel = { .isa = isa, .vector = vector };
    struct kernel_code code;

    if (begin_function(&code, &kernel) != 0)
        return NULL;
    emit(&code, code.isa->probe);
    return end_function(&code);
}

char *clock_assembly(const struct family_patterns *family, enum clock_chain chain)
{
    bool adds = chain == CHAIN_OF_ADDS;
    int step_cycles = adds ? 1 : family->least_multiply_cycles;
    struct kernel kernel = { 0 };
    struct kernel_code code;

    /* A family's first ISA is its scalar one. */
    while (!patterns_of(kernel.isa) || patterns_of(kernel.isa)->family != family)
        kernel.isa++;
    if (begin_function(&code, &kernel) != 0)
        return NULL;
    begin_loops(&code);
    for (int cycles = 0; cycles < CLOCK_CYCLES_PER_BLOCK; cycles += step_cycles)
        emit(&code, adds ? family->clock_add : family->clock_multiply);
    end_loops(&code);
    return end_function(&code);
}

static void load_rate_registers(struct kernel_code *code)
{
    const struct family_patterns *family = code->isa->family;

    for (unsigned i = 0; i < RATE_VECTOR_REGISTERS; i++)
        emit_with(code, code->type->load,
                  (struct operands){ .data_register = i,
                                     .cursor = i == 1 ? family->ones : family->cursors[0] });
}

char *rate_assembly(const struct rate_pattern *pattern)
{
    static const struct register_range free_vectors = { 4, RATE_VECTOR_REGISTERS - 4 };
    const struct kernel kernel = { .isa = pattern->isa, .type = TYPE_F64 };
    struct register_range registers = pattern->registers.count ? pattern->registers : free_vectors;
    struct kernel_code code;

    if (begin_function(&code, &kernel) != 0)
        return NULL;
    load_rate_registers(&code);
    emit(&code, pattern->setup);
    fputs("1:\n", code.file);
    emit(&code, pattern->start_pass);
    emit(&code, code.isa->family->start_pass);
    fputs("2:\n", code.file);
    for (unsigned i = 0; i < rate_pattern_copies(pattern); i++)
        emit_with(&code, pattern->body,
                  (struct operands){ .data_register = registers.first + i % registers.count,
                                     .offset = i });
    end_loops(&code);
    return end_function(&code);
}
