/* One rank's slab of a square mesh of quadrilaterals that moves with the gas.
 *
 * Cells start as unit squares of unit density, so each has mass 1 for the whole run. The four
 * sides of the domain are reflecting walls, and the blast starts in the corner at the origin.
 *
 * Cells and nodes share an index: cell i has node i as its lower left corner. A slab holds cells
 * in rows 0 to rows - 1 and nodes in rows 0 to rows. Two neighbouring ranks both hold the row of
 * nodes between them, and move it identically. A ring of ghost cells carries the neighbours'
 * forces, or no force beyond a wall. */
#ifndef SEDOV_MESH_H
#define SEDOV_MESH_H

#include "vec.h"

#define GAMMA 1.4        /* The ideal gas's ratio of specific heats. */
#define BLAST_ENERGY 1.0 /* In this quadrant of the plane. */

/* A vector at each corner of a cell, anticlockwise from the lower left. */
struct quad {
    struct vec at[4];
};

struct mesh {
    long size;        /* Cells along a side of the whole domain. */
    long first_row;   /* The slab's place in the domain. */
    long rows;        /* Rows of cells in the slab. */
    long stride;      /* Distance between rows in every array. */
    int below, above; /* Neighbouring ranks, or MPI_PROC_NULL. */

    /* Per node. */
    struct vec *position;
    struct vec *velocity;
    struct vec *half_position; /* Predicted for the middle of the step. */
    struct vec *mean_velocity; /* Over the step. */
    struct vec *mobility;      /* 1 / mass along each axis, or 0 where a wall holds the node. */
    double *mass;

    /* Per cell. */
    double *energy;     /* Internal. */
    double *pressure;   /* Predicted for the middle of the step. */
    struct quad *force; /* Of the cell on each of its nodes. */
};

/* This rank's slab at time 0; size is at least the number of ranks. NULL when out of memory. The
 * caller frees it; freeing NULL is fine. */
struct mesh *mesh_new(long size);
void mesh_free(struct mesh *mesh);

/* Fills the ghost rows of force from the neighbours. Collective; master thread only. */
void mesh_exchange_forces(struct mesh *mesh);

/* Row and column may be -1, for ghost cells. */
static inline long mesh_index(const struct mesh *mesh, long row, long column)
{
    return (row + 1) * mesh->stride + column + 1;
}

/* The values of a per-node field at the corners of a cell. */
static inline struct quad mesh_corners(const struct mesh *mesh, const struct vec *field, long cell)
{
    const struct vec *lower = field + cell;
    const struct vec *upper = lower + mesh->stride;

    return (struct quad){ { lower[0], lower[1], upper[1], upper[0] } };
}

static inline double quad_area(const struct quad *x)
{
    return 0.5 * vec_cross(vec_sub(x->at[2], x->at[0]), vec_sub(x->at[3], x->at[1]));
}

#endif
