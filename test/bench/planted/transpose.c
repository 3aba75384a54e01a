/* Transposes a large matrix row by row. The cure does so in tiles. */
#include "planted.h"

enum { ORDER = 2992 };

#ifdef CURED
enum { TILE = 16 };
#else
enum { TILE = ORDER };
#endif

static double *matrix, *transposed;

void setup(void)
{
    matrix = new_doubles((size_t)ORDER * ORDER);
    transposed = new_doubles((size_t)ORDER * ORDER);
}

void kernel(void)
{
    for (size_t top = 0; top < ORDER; top += TILE) {
        for (size_t left = 0; left < ORDER; left += TILE) {
            for (size_t row = top; row < top + TILE; row++) {
                for (size_t column = left; column < left + TILE; column++)
                    transposed[column * ORDER + row] = matrix[row * ORDER + column];
            }
        }
    }
}
