/* The kernels of a time step. Each is annotated in the same way:
 *
 * - The region begins and ends inside the parallel block. A region measures the thread that calls
 *   it, so around the block it would miss the work of every thread but the master.
 * - The loop is `nowait`. Threads then wait at the end of the block, after the region has ended,
 *   and the wait is not measured as work.
 * - The region holds a whole loop nest, which makes the cost of the two calls negligible. */
#include "hydro.h"

#include <float.h>
#include <math.h>
#include <mpi.h>
#include <papi.h>

#define COURANT 0.6
#define LINEAR_VISCOSITY 0.25
#define QUADRATIC_VISCOSITY 0.6
#define CORNER_STIFFNESS 0.5

/* Unlike fmax, this compiles to one instruction. */
static inline double larger(double a, double b)
{
    return a > b ? a : b;
}

/* The ideal gas. Energy is clamped because cold cells can dip just below zero. */
static inline double gas_pressure(double energy, double area)
{
    return (GAMMA - 1) * larger(energy, 0) / area;
}

/* The rate at which sound and viscosity cross a cell's narrowest width. */
static inline double crossing_rate(const struct quad *x, const struct quad *v, double energy)
{
    double area = quad_area(x);
    double edge_squared = 0;
    double jump_squared = 0;

    for (int k = 0; k < 4; k++) {
        struct vec edge = vec_sub(x->at[(k + 1) % 4], x->at[k]);
        struct vec jump = vec_sub(v->at[(k + 1) % 4], v->at[k]);

        edge_squared = larger(edge_squared, vec_dot(edge, edge));
        jump_squared = larger(jump_squared, vec_dot(jump, jump));
    }
    double sound_squared = GAMMA * (GAMMA - 1) * larger(energy, 0);
    double rate = sqrt((sound_squared + 4 * jump_squared) * edge_squared) / area;

    return area > 0 ? rate : INFINITY;
}

double hydro_time_step(const struct mesh *mesh)
{
    double rate = 0;

#pragma omp parallel reduction(max : rate)
    {
        PAPI_hl_region_begin("time_step");
#pragma omp for schedule(static) nowait
        for (long row = 0; row < mesh->rows; row++) {
            for (long column = 0; column < mesh->size; column++) {
                long cell = mesh_index(mesh, row, column);
                struct quad x = mesh_corners(mesh, mesh->position, cell);
                struct quad v = mesh_corners(mesh, mesh->velocity, cell);

                rate = larger(rate, crossing_rate(&x, &v, mesh->energy[cell]));
            }
        }
        PAPI_hl_region_end("time_step");
    }
    MPI_Allreduce(MPI_IN_PLACE, &rate, 1, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD);
    return COURANT / rate;
}

/* Positions and pressures half a step ahead, so that the forces are centred in time. */
static void predict(struct mesh *mesh, double dt)
{
#pragma omp parallel firstprivate(dt)
    {
        PAPI_hl_region_begin("predict");
        /* No `nowait` here: a cell needs nodes that another thread may have moved. */
#pragma omp for schedule(static)
        for (long row = 0; row <= mesh->rows; row++) {
            for (long column = 0; column <= mesh->size; column++) {
                long node = mesh_index(mesh, row, column);

                mesh->half_position[node] =
                    vec_add_scaled(mesh->position[node], 0.5 * dt, mesh->velocity[node]);
            }
        }
#pragma omp for schedule(static) nowait
        for (long row = 0; row < mesh->rows; row++) {
            for (long column = 0; column < mesh->size; column++) {
                long cell = mesh_index(mesh, row, column);
                struct quad now = mesh_corners(mesh, mesh->position, cell);
                struct quad half = mesh_corners(mesh, mesh->half_position, cell);
                double area = quad_area(&now);
                double half_area = quad_area(&half);
                double work = gas_pressure(mesh->energy[cell], area) * (half_area - area);

                mesh->pressure[cell] = gas_pressure(mesh->energy[cell] - work, half_area);
            }
        }
        PAPI_hl_region_end("predict");
    }
}

/* Each corner holds a quarter of the cell's mass, and so has a density and a pressure of its own.
 * These resist the hourglass motions that leave the cell's area unchanged. A corner's area is
 * (cell area + cross product of its two edges) / 8, and a force is a pressure times the gradient
 * of an area. */
static inline struct quad pressure_forces(const struct quad *x, double pressure)
{
    double area = quad_area(x);
    struct quad force = { 0 };
    double sum = 0;

    for (int k = 0; k < 4; k++) {
        int next = (k + 1) % 4, previous = (k + 3) % 4;
        struct vec ahead = vec_sub(x->at[next], x->at[k]);
        struct vec behind = vec_sub(x->at[previous], x->at[k]);
        /* The floor keeps the force finite, and its sign right, in a corner that has collapsed. */
        double compression = 2 * area / larger(area + vec_cross(ahead, behind), 0.1 * area);
        double eighth = pressure / 8 * (1 + CORNER_STIFFNESS * GAMMA * (compression - 1));
        struct vec on_next = vec_scale(eighth, vec_turn(behind));
        struct vec on_previous = vec_scale(-eighth, vec_turn(ahead));

        force.at[next] = vec_add(force.at[next], on_next);
        force.at[previous] = vec_add(force.at[previous], on_previous);
        force.at[k] = vec_sub(force.at[k], vec_add(on_next, on_previous));
        sum += eighth;
    }
    for (int k = 0; k < 4; k++) {
        struct vec diagonal = vec_sub(x->at[(k + 1) % 4], x->at[(k + 3) % 4]);

        force.at[k] = vec_add_scaled(force.at[k], 0.5 * sum, vec_turn(diagonal));
    }
    return force;
}

/* Artificial viscosity spreads the shock over a few cells. Where the two nodes of an edge approach
 * each other, it opposes their relative motion, which turns kinetic energy into heat. */
static inline void add_viscous_forces(struct quad *force, const struct quad *x,
                                      const struct quad *v, double pressure)
{
    double area = quad_area(x);
    double density = 1 / area;
    double sound = sqrt(GAMMA * pressure * area);

    for (int k = 0; k < 4; k++) {
        int next = (k + 1) % 4;
        /* Four times the line from the middle of the edge to the centre of the cell. */
        struct vec inward = vec_sub(vec_add(x->at[(k + 2) % 4], x->at[(k + 3) % 4]),
                                    vec_add(x->at[k], x->at[next]));
        struct vec jump = vec_sub(v->at[next], v->at[k]);
        double closing = larger(-0.25 * vec_dot(jump, vec_turn(inward)), 0);
        double speed = sqrt(vec_dot(jump, jump) + DBL_MIN);
        double drag = density * (LINEAR_VISCOSITY * sound / speed + QUADRATIC_VISCOSITY) * closing;

        force->at[k] = vec_add_scaled(force->at[k], drag, jump);
        force->at[next] = vec_add_scaled(force->at[next], -drag, jump);
    }
}

/* Most of the step's FLOPs. The intensity is lower than the arrays suggest, because the corner
 * values do not fit in registers and stack traffic counts too. */
static void corner_forces(struct mesh *mesh)
{
#pragma omp parallel
    {
        PAPI_hl_region_begin("corner_forces");
#pragma omp for schedule(static) nowait
        for (long row = 0; row < mesh->rows; row++) {
            for (long column = 0; column < mesh->size; column++) {
                long cell = mesh_index(mesh, row, column);
                struct quad x = mesh_corners(mesh, mesh->half_position, cell);
                struct quad v = mesh_corners(mesh, mesh->velocity, cell);
                struct quad force = pressure_forces(&x, mesh->pressure[cell]);

                add_viscous_forces(&force, &x, &v, mesh->pressure[cell]);
                mesh->force[cell] = force;
            }
        }
        PAPI_hl_region_end("corner_forces");
    }
}

/* A node gathers the forces of its four cells, so no two threads write to the same place and the
 * order of the sum does not depend on the decomposition. Mostly loads and stores. */
static void move_nodes(struct mesh *mesh, double dt)
{
#pragma omp parallel firstprivate(dt)
    {
        PAPI_hl_region_begin("move_nodes");
#pragma omp for schedule(static) nowait
        for (long row = 0; row <= mesh->rows; row++) {
            for (long column = 0; column <= mesh->size; column++) {
                long node = mesh_index(mesh, row, column);
                const struct quad *upper = &mesh->force[node];
                const struct quad *lower = upper - mesh->stride;
                struct vec force = vec_add(vec_add(upper[0].at[0], upper[-1].at[1]),
                                           vec_add(lower[-1].at[2], lower[0].at[3]));
                struct vec acceleration = { force.x * mesh->mobility[node].x,
                                            force.y * mesh->mobility[node].y };
                struct vec mean = vec_add_scaled(mesh->velocity[node], 0.5 * dt, acceleration);

                mesh->velocity[node] = vec_add_scaled(mesh->velocity[node], dt, acceleration);
                mesh->position[node] = vec_add_scaled(mesh->position[node], dt, mean);
                mesh->mean_velocity[node] = mean;
            }
        }
        PAPI_hl_region_end("move_nodes");
    }
}

/* A cell loses the work that its forces did on its nodes. With the mean velocity, that is exactly
 * the kinetic energy that the nodes gained. */
static void update_energy(struct mesh *mesh, double dt)
{
#pragma omp parallel firstprivate(dt)
    {
        PAPI_hl_region_begin("update_energy");
#pragma omp for schedule(static) nowait
        for (long row = 0; row < mesh->rows; row++) {
            for (long column = 0; column < mesh->size; column++) {
                long cell = mesh_index(mesh, row, column);
                struct quad v = mesh_corners(mesh, mesh->mean_velocity, cell);
                double power = 0;

                for (int k = 0; k < 4; k++)
                    power += vec_dot(mesh->force[cell].at[k], v.at[k]);
                mesh->energy[cell] -= dt * power;
            }
        }
        PAPI_hl_region_end("update_energy");
    }
}

void hydro_advance(struct mesh *mesh, double dt)
{
    predict(mesh, dt);
    corner_forces(mesh);
    mesh_exchange_forces(mesh);
    move_nodes(mesh, dt);
    update_energy(mesh, dt);
}
