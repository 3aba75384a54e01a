/* Works when told to, so that a test knows what a live run has done so far. Each line of input,
 * "REGION ADDS", is one call of that region, which loads a million doubles and adds each ADDS
 * times. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "include/carm.h"

enum { LOADS = 1000000 };

#define TEN_TIMES(code) code code code code code code code code code code
#define STEP __asm__ volatile("nop");

/* Gives this file a table of lines as long as that of templated C++. libdw reads such a table onto
 * the stack. */
/* NOLINTNEXTLINE(readability-function-size) */
__attribute__((used)) static void many_lines(void)
{
    TEN_TIMES(TEN_TIMES(TEN_TIMES(STEP STEP STEP STEP STEP)))
}

int main(void)
{
    static volatile double term = 1;
    double sum = 0;
    char line[256];

    while (fgets(line, sizeof(line), stdin)) {
        char *space = strchr(line, ' ');

        if (!space)
            return EXIT_FAILURE;
        *space = '\0';
        long adds = strtol(space + 1, NULL, 10);
        CARM_REGION_BEGIN(line);
        for (int i = 0; i < LOADS; i++) {
            double loaded = term;

            for (long j = 0; j < adds; j++)
                sum += loaded;
        }
        CARM_REGION_END(line);
    }
    return sum < 0;
}
