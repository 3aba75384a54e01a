/* Links nothing of carm's or PAPI's. */
#include <stdio.h>

#include "include/carm.h"

int main(void)
{
    volatile double value = 1;

    CARM_REGION_BEGIN("a");
    for (int i = 0; i < 1000; i++)
        value = value + 1;
    CARM_REGION_END("a");
    printf("%g\n", value);
    return 0;
}
