#include "diagnostics.h"

#include <math.h>
#include <mpi.h>
#include <papi.h>

/* The energy integral of the cylindrical similarity solution for GAMMA = 1.4. */
#define SEDOV_ALPHA 0.984

/* Kahan's compensated sum, whose rounding error does not grow with the size of the mesh. */
struct sum {
    double value, excess;
};

static inline void sum_add(struct sum *sum, double term)
{
    double corrected = term - sum->excess;
    double value = sum->value + corrected;

    sum->excess = (value - sum->value) - corrected;
    sum->value = value;
}

static double slab_energy(const struct mesh *mesh)
{
    /* A row of nodes that two ranks share is counted by the upper rank. */
    long node_rows = mesh->rows + (mesh->above == MPI_PROC_NULL);
    struct sum sum = { 0 };

    for (long row = 0; row < node_rows; row++) {
        for (long column = 0; column <= mesh->size; column++) {
            long i = mesh_index(mesh, row, column);
            double kinetic = 0.5 * mesh->mass[i] * vec_dot(mesh->velocity[i], mesh->velocity[i]);

            /* The last row and column of nodes index ghost cells, whose energy is 0. */
            sum_add(&sum, kinetic + mesh->energy[i]);
        }
    }
    return sum.value;
}

double diagnostics_total_energy(const struct mesh *mesh)
{
    /* Serial wrapper: master thread only. That is right here because no other thread works inside
     * the region: each term of the sum waits for the one before, and MPI is funnelled. */
    PAPI_hl_region_begin("energy_balance");
    double energy = slab_energy(mesh);
    MPI_Allreduce(MPI_IN_PLACE, &energy, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
    PAPI_hl_region_end("energy_balance");
    return energy;
}

double diagnostics_shock_radius(const struct mesh *mesh)
{
    double least_area = INFINITY;
    double radius = 0;

    for (long row = 0; row < mesh->rows; row++) {
        for (long column = 0; column < mesh->size; column++) {
            struct quad x = mesh_corners(mesh, mesh->position, mesh_index(mesh, row, column));
            struct vec sum = vec_add(vec_add(x.at[0], x.at[1]), vec_add(x.at[2], x.at[3]));
            double area = quad_area(&x);

            if (area < least_area) {
                least_area = area;
                radius = 0.25 * sqrt(vec_dot(sum, sum));
            }
        }
    }

    double least_anywhere;
    MPI_Allreduce(&least_area, &least_anywhere, 1, MPI_DOUBLE, MPI_MIN, MPI_COMM_WORLD);
    if (least_area > least_anywhere)
        radius = 0;
    MPI_Allreduce(MPI_IN_PLACE, &radius, 1, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD);
    return radius;
}

/* R = (E t^2 / (alpha density))^(1/4), where E is the energy of all four quadrants. */
double diagnostics_sedov_radius(double time)
{
    return pow(4 * BLAST_ENERGY * time * time / SEDOV_ALPHA, 0.25);
}
