/* The scenarios are in kernels.S. */
#include "scenario.h"
