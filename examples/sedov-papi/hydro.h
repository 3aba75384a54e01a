/* Staggered-grid Lagrangian hydrodynamics: velocity lives on nodes, energy and pressure in cells.
 * Both functions are collective. The master thread calls them, and they start their own threads. */
#ifndef SEDOV_HYDRO_H
#define SEDOV_HYDRO_H

#include "mesh.h"

/* The longest stable time step, the same on all ranks; 0 if a cell has turned inside out. */
double hydro_time_step(const struct mesh *mesh);

/* Advances the gas by dt, conserving total energy to round-off. */
void hydro_advance(struct mesh *mesh, double dt);

#endif
