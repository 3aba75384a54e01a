/* Divides three components by one weight. The cure divides once. */
#include "planted.h"

enum { COUNT = 512, PASSES = 4000 };

static double *weights, *inputs, *outputs;

void setup(void)
{
    weights = new_doubles(COUNT);
    inputs = new_doubles((size_t)3 * COUNT);
    outputs = new_doubles((size_t)3 * COUNT);
}

void kernel(void)
{
    for (int pass = 0; pass < PASSES; pass++) {
#pragma omp simd
        for (int i = 0; i < COUNT; i++) {
#ifdef CURED
            double reciprocal = 1 / weights[i];

            for (int axis = 0; axis < 3; axis++)
                outputs[axis * COUNT + i] = inputs[axis * COUNT + i] * reciprocal;
#else
            for (int axis = 0; axis < 3; axis++)
                outputs[axis * COUNT + i] = inputs[axis * COUNT + i] / weights[i];
#endif
        }
        END_OF_PASS();
    }
}
