/* A site is a function's code outside its loops, or one loop without the loops inside it. The
 * runtime knows it by addresses alone, and sends those as the name of a row. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "common/measurement/measurement.h"

/* The names of two sites that have no file. The first has the time in MPI and OpenMP libraries that
 * belongs to no call of the program's, and the second that of MPI_Init and MPI_Finalize. */
#define WAITING_SITE_NAME "waiting"
#define MPI_START_SITE_NAME "mpi_start"
enum { WAITING_SITE_FUNCTION, MPI_START_SITE_FUNCTION };

#define MPI_START_FUNCTION_NAME "(MPI start and end)"

/* In place of a path, for generated code. The function's name follows, if it has one, and addresses
 * are distances from its start. */
#define GENERATED_PREFIX "[generated]"

enum { BUILD_ID_BYTES = 8 };

/* Addresses are those of the ELF file. */
struct site {
    const char *path;  /* of the file; borrowed */
    uint64_t build_id; /* its first bytes; 0 if it has none */
    uint32_t function; /* its first instruction */
    uint32_t loop;     /* the branch that repeats or leaves it; 0 outside loops */
};

/* Neither allocates nor locks. Returns the length; a path that does not fit is cut short. */
size_t site_format(const struct site *site, char name[REGION_NAME_MAX + 1]);

/* The site borrows its path from `name`. Returns false for any other name. */
bool site_parse(const char *name, struct site *site);

/* What the collector has found out about a site. No string is NULL. */
struct code_place {
    char *function; /* demangled, or module+offset */
    char *module;   /* the file's name; empty for the waiting site */
    char *source;   /* file:line of the function, or empty */
    char *loop;     /* file:line of the loop, or its offset; empty outside loops */
    char *inlined;  /* the function that the loop was inlined from, or empty */
};

/* That of the functions of one file that were sampled too rarely to be named. */
static inline bool place_is_only_a_module(const struct code_place *place)
{
    return !*place->function;
}

/* Copies all strings, taking NULL for empty. Returns 0, or -ENOMEM with `copy` zeroed. */
int code_place_copy(const struct code_place *place, struct code_place *copy);
void code_place_free(struct code_place *place);

/* Whether the place is in that function, or is that function. Its `function` may be NULL. */
bool code_place_is_in(const struct code_place *place, const struct code_place *function);

/* The name of its file. A site that is in no file stands for itself. */
static inline const char *code_place_library(const struct code_place *place)
{
    return *place->module ? place->module : place->function;
}

/* Of Kokkos, TBB or RAJA, which run the user's lambdas in loops of their own. */
bool path_is_framework_header(const char *path);

/* Those too. Code that is inlined from there goes by the line of the user's call. */
bool path_is_system_header(const char *path);

/* Whether the file is a part of the system's C library, whose lines are not looked up. Its debug
 * files are often installed, take a tenth of a second to inflate, and name source that is not. */
bool path_is_c_library(const char *path);
