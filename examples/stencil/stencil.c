/* Five-point Jacobi sweeps over SIDE x SIDE points inside a fixed boundary, annotated with carm.h.
 *
 * A point takes three adds and a multiply, so the region "stencil", called once per sweep, does
 *
 *     4 * SIDE^2 * SWEEPS FLOPs
 *
 * The bytes depend on the compiler: four loads and a store make 40 per point, but it may keep a
 * neighbour in a register for the next point. */
#include <carm.h>
#include <float.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "../arguments.h"

#define MAX_SIDE 100000L
#define MAX_SWEEPS 100000000L
#define PI 3.14159265358979323846

static void sweep(double *restrict to, const double *restrict from, long side)
{
    long stride = side + 2;

    CARM_REGION_BEGIN("stencil");
    for (long row = 1; row <= side; row++)
        for (long i = row * stride + 1; i <= row * stride + side; i++)
            to[i] = 0.25 * (from[i - stride] + from[i - 1] + from[i + 1] + from[i + stride]);
    CARM_REGION_END("stencil");
}

/* The grid starts as 1 plus a sine mode that vanishes on the boundary. A sweep keeps the 1 and
 * multiplies the mode by cos(step), which gives the exact answer after any number of sweeps. */
static double solution(long row, long column, double step, double amplitude)
{
    return 1.0 + amplitude * sin(step * (double)row) * sin(step * (double)column);
}

static void fill(double *grid, long side)
{
    double step = PI / (double)(side + 1);

    for (long row = 0; row < side + 2; row++)
        for (long column = 0; column < side + 2; column++)
            grid[row * (side + 2) + column] = solution(row, column, step, 1.0);
}

static bool is_correct(long sweeps, const double *grid, long side)
{
    double step = PI / (double)(side + 1);
    double amplitude = pow(cos(step), (double)sweeps);
    double tolerance = 16 * DBL_EPSILON * (double)(sweeps + 1);

    for (long row = 1; row <= side; row++) {
        for (long column = 1; column <= side; column++) {
            double error = grid[row * (side + 2) + column] - solution(row, column, step, amplitude);
            if (!(fabs(error) <= tolerance))
                return false;
        }
    }
    return true;
}

int main(int argc, char **argv)
{
    long side = 1000;
    long sweeps = 200;

    if (argc > 3 || (argc > 1 && !parse_count("SIDE", argv[1], MAX_SIDE, &side, stderr)) ||
        (argc > 2 && !parse_count("SWEEPS", argv[2], MAX_SWEEPS, &sweeps, stderr))) {
        fputs("usage: stencil [SIDE [SWEEPS]]\n", stderr);
        return EXIT_USAGE;
    }

    long points = (side + 2) * (side + 2);
    double *memory = calloc(2 * points, sizeof *memory);
    if (!memory) {
        fputs("stencil: out of memory; choose a smaller SIDE\n", stderr);
        return EXIT_FAILURE;
    }
    double *grid[2] = { memory, memory + points };

    fill(grid[0], side);
    fill(grid[1], side);
    /* Each sweep reads what the one before wrote, so the compiler cannot drop any. */
    for (long done = 0; done < sweeps; done++)
        sweep(grid[(done + 1) % 2], grid[done % 2], side);
    bool correct = is_correct(sweeps, grid[sweeps % 2], side);
    free(memory);

    if (!correct) {
        fputs("stencil: wrong result\n", stderr);
        return EXIT_FAILURE;
    }
    printf("expected: %ld FLOPs\n", 4 * side * side * sweeps);
    return EXIT_SUCCESS;
}
