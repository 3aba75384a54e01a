#include "mesh.h"

#include <mpi.h>
#include <stdbool.h>
#include <stdlib.h>

static bool allocate_fields(struct mesh *mesh)
{
    size_t count = (mesh->rows + 2) * mesh->stride;

    mesh->position = calloc(count, sizeof *mesh->position);
    mesh->velocity = calloc(count, sizeof *mesh->velocity);
    mesh->half_position = calloc(count, sizeof *mesh->half_position);
    mesh->mean_velocity = calloc(count, sizeof *mesh->mean_velocity);
    mesh->mobility = calloc(count, sizeof *mesh->mobility);
    mesh->mass = calloc(count, sizeof *mesh->mass);
    mesh->energy = calloc(count, sizeof *mesh->energy);
    mesh->pressure = calloc(count, sizeof *mesh->pressure);
    mesh->force = calloc(count, sizeof *mesh->force);
    return mesh->position && mesh->velocity && mesh->half_position && mesh->mean_velocity &&
           mesh->mobility && mesh->mass && mesh->energy && mesh->pressure && mesh->force;
}

/* Cold gas at rest, with all the energy in one cell. */
static void set_initial_state(struct mesh *mesh)
{
#pragma omp parallel for schedule(static)
    for (long row = 0; row <= mesh->rows; row++) {
        for (long x = 0; x <= mesh->size; x++) {
            long node = mesh_index(mesh, row, x);
            long y = mesh->first_row + row;
            bool x_wall = x == 0 || x == mesh->size;
            bool y_wall = y == 0 || y == mesh->size;
            /* A quarter of each cell that touches the node. */
            double mass = (x_wall ? 0.5 : 1.0) * (y_wall ? 0.5 : 1.0);

            mesh->position[node] = (struct vec){ (double)x, (double)y };
            mesh->mobility[node] = (struct vec){ x_wall ? 0 : 1 / mass, y_wall ? 0 : 1 / mass };
            mesh->mass[node] = mass;
        }
    }
    if (mesh->first_row == 0)
        mesh->energy[mesh_index(mesh, 0, 0)] = BLAST_ENERGY;
}

struct mesh *mesh_new(long size)
{
    struct mesh *mesh = calloc(1, sizeof *mesh);
    int rank, ranks;

    if (!mesh)
        return NULL;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    mesh->size = size;
    mesh->first_row = size * rank / ranks;
    mesh->rows = size * (rank + 1) / ranks - mesh->first_row;
    mesh->stride = size + 2;
    mesh->below = rank > 0 ? rank - 1 : MPI_PROC_NULL;
    mesh->above = rank < ranks - 1 ? rank + 1 : MPI_PROC_NULL;

    if (!allocate_fields(mesh)) {
        mesh_free(mesh);
        return NULL;
    }
    set_initial_state(mesh);
    return mesh;
}

void mesh_free(struct mesh *mesh)
{
    if (!mesh)
        return;
    free(mesh->position);
    free(mesh->velocity);
    free(mesh->half_position);
    free(mesh->mean_velocity);
    free(mesh->mobility);
    free(mesh->mass);
    free(mesh->energy);
    free(mesh->pressure);
    free(mesh->force);
    free(mesh);
}

static void shift_forces(struct mesh *mesh, long row, int to, long ghost_row, int from)
{
    int doubles = (int)(mesh->size * (sizeof(struct quad) / sizeof(double)));

    MPI_Sendrecv(&mesh->force[mesh_index(mesh, row, 0)], doubles, MPI_DOUBLE, to, 0,
                 &mesh->force[mesh_index(mesh, ghost_row, 0)], doubles, MPI_DOUBLE, from, 0,
                 MPI_COMM_WORLD, MPI_STATUS_IGNORE);
}

/* Not a region: it has no FLOPs to place on a roofline, and lasts only microseconds. */
void mesh_exchange_forces(struct mesh *mesh)
{
    shift_forces(mesh, mesh->rows - 1, mesh->above, -1, mesh->below);
    shift_forces(mesh, 0, mesh->below, mesh->rows, mesh->above);
}
