/* Mixes gas opacities for each layer from a 6 MiB table; the cure works on tiles of the table. */
#include "../planted.h"

enum { GASES = 6, LINES = 130000, LAYERS = 40 };
#ifdef CURED
enum { TILE = 400 };
#else
enum { TILE = LINES };
#endif

static double *cross_sections, *columns;
double second_moments[LAYERS];

void setup(void)
{
    cross_sections = new_doubles((size_t)GASES * LINES);
    columns = new_doubles(LAYERS * GASES);
}

static double squared_depth(const double *sigma, const double *column)
{
    double sum = 0;

#pragma omp simd reduction(+ : sum) simdlen(8)
    for (int line = 0; line < TILE; line++) {
        double depth = column[0] * sigma[line];

        for (int gas = 1; gas < GASES; gas++)
            depth += column[gas] * sigma[gas * LINES + line];
        sum += depth * depth;
    }
    return sum;
}

void kernel(void)
{
    for (int first = 0; first < LINES; first += TILE)
        for (int layer = 0; layer < LAYERS; layer++) {
            second_moments[layer] += squared_depth(cross_sections + first, columns + layer * GASES);
            END_OF_PASS();
        }
}
