/* Linked with a benchmark's kernels.s. For each "KERNEL BLOCKS" on stdin it calls that kernel for
 * one pass and then for two, as regions 0, 1, 2 and so on; a pass costs their difference. */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "include/carm.h"

typedef uint64_t kernel_function(void *, void *, void *, uint64_t, uint64_t, const void *);
extern kernel_function *const carm_kernels[];

static char data[3][1 << 16], operand[1 << 12];

/* Shows in an instruction trace where a call starts. */
__attribute__((noinline)) void next_call(void)
{
    __asm__ volatile("");
}

int main(void)
{
    char line[64], region[16];
    int calls = 0;

    memset(operand, 0x3f, sizeof(operand));
    while (fgets(line, sizeof(line), stdin)) {
        char *rest;
        kernel_function *kernel = carm_kernels[strtoul(line, &rest, 10)];
        uint64_t blocks = strtoul(rest, NULL, 10);

        for (volatile uint64_t passes = 1; passes <= 2; passes++) {
            snprintf(region, sizeof(region), "%d", calls++);
            next_call();
            CARM_REGION_BEGIN(region);
            kernel(data[0], data[1], data[2], blocks, passes, operand);
            CARM_REGION_END(region);
        }
    }
    return 0;
}
