/* Linked into the sanitized runtime, in place of UBSan's own library, which
 * would bring libstdc++ into the program. A report is a line in a file, since the sender has
 * no standard error, and its crash alone would fail no test. */
#include <stdio.h>

#include "preload/base/kernel.h"

struct source_place {
    const char *file;
    uint32_t line, column;
};

__attribute__((noreturn)) static void report(const char *check, const struct source_place *place)
{
    char text[256];
    int length = snprintf(text, sizeof(text), "%.160s:%u:%u: undefined behaviour: %s\n",
                          place->file, place->line, place->column, check);

    KERNEL_CALL(SYS_write, kernel_open(REPORT_FILE ".undefined", O_WRONLY | O_CREAT | O_APPEND),
                text, length);
    __builtin_trap();
}

/* The compiler's description of each check starts with its place. */
#define HANDLER(check)                                                                             \
    void __ubsan_handle_##check(const struct source_place *place)                                  \
    {                                                                                              \
        report(#check, place);                                                                     \
    }

/* NOLINTBEGIN(bugprone-reserved-identifier): the compiler calls these. */
HANDLER(add_overflow_abort)
HANDLER(builtin_unreachable)
HANDLER(divrem_overflow_abort)
HANDLER(float_cast_overflow_abort)
HANDLER(invalid_builtin_abort)
HANDLER(load_invalid_value_abort)
HANDLER(mul_overflow_abort)
HANDLER(negate_overflow_abort)
HANDLER(nonnull_arg_abort)
HANDLER(out_of_bounds_abort)
HANDLER(pointer_overflow_abort)
HANDLER(shift_out_of_bounds_abort)
HANDLER(sub_overflow_abort)
HANDLER(type_mismatch_v1_abort)
/* NOLINTEND(bugprone-reserved-identifier) */
