/* Measures of the solution. Those that take a mesh are collective, are for the master thread, and
 * give every rank the same value. */
#ifndef SEDOV_DIAGNOSTICS_H
#define SEDOV_DIAGNOSTICS_H

#include "mesh.h"

/* Internal plus kinetic energy of the whole domain. */
double diagnostics_total_energy(const struct mesh *mesh);

/* The distance from the origin to the densest cell. */
double diagnostics_shock_radius(const struct mesh *mesh);

/* The shock radius of Sedov's similarity solution, which holds until the shock meets a wall. */
double diagnostics_sedov_radius(double time);

#endif
