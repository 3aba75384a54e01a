/* A Sedov blast wave in two dimensions, on MPI ranks and OpenMP threads.
 *
 * As a model of annotation: main() initialises PAPI, hydro.c has the per-thread regions, and
 * diagnostics.c has the serial one. */
#include <math.h>
#include <mpi.h>
#include <omp.h>
#include <papi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "../arguments.h"
#include "diagnostics.h"
#include "hydro.h"
#include "mesh.h"

#define MAX_SIZE 100000L
#define MAX_STEPS 100000000L
#define STEPS_PER_BALANCE 10
#define ENERGY_TOLERANCE 1e-11

struct options {
    long size;
    long steps;
};

/* Says what is wrong on errors, unless that is NULL. */
static bool parse_options(int argc, char **argv, struct options *options, FILE *errors)
{
    for (int i = 1; i < argc; i += 2) {
        const char *value = i + 1 < argc ? argv[i + 1] : "";
        bool valid = false;

        if (strcmp(argv[i], "--size") == 0)
            valid = parse_count(argv[i], value, MAX_SIZE, &options->size, errors);
        else if (strcmp(argv[i], "--steps") == 0)
            valid = parse_count(argv[i], value, MAX_STEPS, &options->steps, errors);
        else if (errors)
            fprintf(errors, "unknown option '%s'\n", argv[i]);
        if (!valid)
            return false;
    }
    return true;
}

/* Collective; only the root prints. */
static void report_shock(const struct mesh *mesh, double time, bool root)
{
    double radius = diagnostics_shock_radius(mesh);
    double sedov = diagnostics_sedov_radius(time);

    if (!root)
        return;
    if (sedov < (double)mesh->size)
        printf("shock radius: %.12g (Sedov %.6g, %+.1f%%)\n", radius, sedov,
               100 * (radius / sedov - 1));
    else
        printf("shock radius: n/a (the shock has met the far walls)\n");
}

/* Returns the exit status, the same on all ranks. */
static int simulate(struct mesh *mesh, long steps, bool root)
{
    double time = 0;
    double error = 0;

    for (long step = 1; step <= steps && error <= ENERGY_TOLERANCE; step++) {
        double dt = hydro_time_step(mesh);

        if (!(dt > 0)) {
            if (root)
                fprintf(stderr, "sedov-papi: the mesh tangled at step %ld; use fewer --steps\n",
                        step);
            return EXIT_FAILURE;
        }
        hydro_advance(mesh, dt);
        time += dt;
        if (step % STEPS_PER_BALANCE == 0 || step == steps)
            error = fabs(diagnostics_total_energy(mesh) / BLAST_ENERGY - 1);
    }

    if (root)
        printf("time: %.12g\nenergy error: %.1e (limit %.0e)\n", time, error, ENERGY_TOLERANCE);
    report_shock(mesh, time, root);
    if (error <= ENERGY_TOLERANCE)
        return EXIT_SUCCESS;
    if (root)
        fputs("sedov-papi: energy is not conserved\n", stderr);
    return EXIT_FAILURE;
}

static int run(int argc, char **argv, int thread_support)
{
    struct options options = { .size = 256, .steps = 400 };
    int rank, ranks;

    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    bool root = rank == 0;

    if (!parse_options(argc, argv, &options, root ? stderr : NULL)) {
        if (root)
            fputs("usage: sedov-papi [--size N] [--steps N]\n", stderr);
        return EXIT_USAGE;
    }
    if (options.size < ranks) {
        if (root)
            fprintf(stderr, "sedov-papi: %d ranks need a --size of at least %d\n", ranks, ranks);
        return EXIT_USAGE;
    }
    if (thread_support < MPI_THREAD_FUNNELED) {
        if (root)
            fputs("sedov-papi: this MPI library does not support threads\n", stderr);
        return EXIT_FAILURE;
    }

    struct mesh *mesh = mesh_new(options.size);
    if (!mesh) {
        fputs("sedov-papi: out of memory; choose a smaller --size\n", stderr);
        MPI_Abort(MPI_COMM_WORLD, EXIT_FAILURE);
        return EXIT_FAILURE;
    }
    if (root)
        printf("cells: %ld x %ld, steps: %ld, ranks: %d, threads per rank: %d\n", options.size,
               options.size, options.steps, ranks, omp_get_max_threads());
    int status = simulate(mesh, options.steps, root);
    mesh_free(mesh);
    return status;
}

static unsigned long thread_id(void)
{
    return (unsigned long)omp_get_thread_num();
}

int main(int argc, char **argv)
{
    int thread_support;

    MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &thread_support);

    /* Once per process, before any region; the second call lets PAPI tell threads apart. PAPI's
     * results are ignored throughout: the program also runs where there are no counters. */
    PAPI_library_init(PAPI_VER_CURRENT);
    PAPI_thread_init(thread_id);

    int status = run(argc, argv, thread_support);
    MPI_Finalize();
    return status;
}
