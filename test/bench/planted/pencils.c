/* Copies the columns of a grid whose rows are 4 KiB long into rows. The cure pads the grid. */
#include "planted.h"

enum { ROWS = 256, COLUMNS = 128 };

#ifdef CURED
enum { PITCH = 520 };
#else
enum { PITCH = 512 };
#endif

static double *grid, *pencils;

void setup(void)
{
    grid = new_doubles((size_t)ROWS * PITCH);
    pencils = new_doubles((size_t)ROWS * COLUMNS);
}

void kernel(void)
{
    for (int pass = 0; pass < 50; pass++) {
        for (size_t column = 0; column < COLUMNS; column++) {
            for (size_t row = 0; row < ROWS; row++)
                pencils[column * ROWS + row] = grid[row * PITCH + column];
            END_OF_PASS();
        }
    }
}
