/* A plugin with a region, for a program that has none. */
#include "include/carm.h"

int plugin_value(void)
{
    CARM_REGION_BEGIN("late");
    CARM_REGION_END("late");
    return 0;
}
