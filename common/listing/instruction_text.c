#include "common/listing/instruction_text.h"

#include <stdio.h>

#include "common/base/array.h"
#include "common/base/text.h"

enum { WORD_SIZE = 24, STACK_SLOT_BYTES = 8 };

static bool starts_with_any(const char *word, const char *const *prefixes)
{
    while (*prefixes && !text_starts_with(word, *prefixes))
        prefixes++;
    return *prefixes != NULL;
}

#define STARTS_WITH(word, ...) starts_with_any(word, (const char *const[]){ __VA_ARGS__, NULL })

/* Returns the operands. */
static const char *read_mnemonic(const char *text, char mnemonic[WORD_SIZE])
{
    do {
        size_t length = strcspn(text, " ");

        snprintf(mnemonic, WORD_SIZE, "%.*s", (int)length, text);
        text += length + strspn(text + length, " ");
    } while (*text && STARTS_WITH(mnemonic, "lock", "notrack", "bnd", "data16", "cs", "rep", "{"));
    return text;
}

static unsigned vector_bytes(const char *operands)
{
    if (strstr(operands, "zmm"))
        return 64;
    return strstr(operands, "ymm") ? 32 : 16;
}

static unsigned lanes_of(const char *mnemonic, const char *operands)
{
    size_t length = strlen(mnemonic);
    const char *type = length > 2 ? mnemonic + length - 2 : "";

    if (strcmp(type, "ss") == 0 || strcmp(type, "sd") == 0)
        return 1;
    if (strcmp(type, "pd") == 0)
        return vector_bytes(operands) / sizeof(double);
    return strcmp(type, "ps") == 0 ? vector_bytes(operands) / sizeof(float) : 0;
}

static unsigned flops_of(const char *mnemonic, const char *operands)
{
    const char *operation = mnemonic + (*mnemonic == 'v');

    if (STARTS_WITH(mnemonic, "fadd", "fsub", "fmul", "fdiv", "fsqrt"))
        return 1;
    if (STARTS_WITH(mnemonic, "vfm", "vfnm"))
        return 2 * lanes_of(mnemonic, operands);
    if (STARTS_WITH(operation, "add", "sub", "hadd", "hsub", "mul", "div", "sqrt", "min", "max",
                    "rcp", "rsqrt"))
        return lanes_of(mnemonic, operands);
    return 0;
}

/* The size stands before PTR, or before BCST for an element that is broadcast. */
static unsigned memory_operand_bytes(const char *operands)
{
    static const struct {
        const char *word;
        unsigned bytes;
    } sizes[] = { { "ZMMWORD ", 64 }, { "YMMWORD ", 32 }, { "XMMWORD ", 16 }, { "TBYTE ", 10 },
                  { "QWORD ", 8 },    { "DWORD ", 4 },    { "WORD ", 2 },     { "BYTE ", 1 } };

    for (size_t i = 0; i < ARRAY_LENGTH(sizes); i++) {
        if (strstr(operands, sizes[i].word))
            return sizes[i].bytes;
    }
    return 0;
}

static bool reads_and_writes(const char *mnemonic, const char *operands)
{
    bool has_memory_first = *operands >= 'A' && *operands <= 'Z';

    return has_memory_first &&
           STARTS_WITH(mnemonic, "add", "adc", "sub", "sbb", "and", "or", "xor", "inc", "dec",
                       "neg", "not", "sh", "sa", "ro", "xadd", "xchg", "cmpxchg");
}

static unsigned bytes_of(const char *mnemonic, const char *operands)
{
    unsigned bytes = memory_operand_bytes(operands);

    if (STARTS_WITH(mnemonic, "nop", "prefetch"))
        return 0;
    if (STARTS_WITH(mnemonic, "push", "call", "ret", "leave") || strcmp(mnemonic, "pop") == 0)
        return bytes + STACK_SLOT_BYTES;
    if (strstr(mnemonic, "gather") || strstr(mnemonic, "scatter"))
        return vector_bytes(operands);
    return reads_and_writes(mnemonic, operands) ? 2 * bytes : bytes;
}

struct instruction_facts instruction_text_read(const char *text)
{
    char mnemonic[WORD_SIZE], operands[128], *rest;
    const char *all_operands = read_mnemonic(text, mnemonic);

    /* What follows is a symbol's name, which can hold anything. */
    snprintf(operands, sizeof(operands), "%.*s", (int)strcspn(all_operands, "<#"), all_operands);
    uint32_t target = (uint32_t)strtoull(operands, &rest, 16);
    bool is_direct = *mnemonic == 'j' && rest[strspn(rest, " ")] == '\0';
    return (struct instruction_facts){
        .flops = flops_of(mnemonic, operands),
        .bytes = bytes_of(mnemonic, operands),
        .ends_block = STARTS_WITH(mnemonic, "j", "ret"),
        .never_falls_through = STARTS_WITH(mnemonic, "jmp", "ret"),
        .is_computed_jump = *mnemonic == 'j' && !is_direct && !strstr(operands, "[rip"),
        .target = is_direct ? target : 0,
    };
}
