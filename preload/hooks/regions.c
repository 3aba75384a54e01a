/* PAPI's high-level API in C and Fortran, and the functions behind carm.h and the bindings.
 *
 * Every call succeeds. A mistake is reported by carm, and a program that stopped at an error code
 * would lose its other results. */
#include "preload/regions/regions.h"
#include "preload/hooks/hooks.h"

enum { PAPI_OK = 0 };

REGION_HOOK void carm_region_begin(const char *name)
{
    region_begin(name, NAME_IS_TERMINATED);
}

REGION_HOOK void carm_region_end(const char *name)
{
    region_end(name, NAME_IS_TERMINATED);
}

/* For languages whose strings have a length and no terminator. */
REGION_HOOK void carm_region_begin_sized(const char *name, size_t length)
{
    region_begin(name, length);
}

REGION_HOOK void carm_region_end_sized(const char *name, size_t length)
{
    region_end(name, length);
}

REGION_HOOK int PAPI_hl_region_begin(const char *name)
{
    return region_begin(name, NAME_IS_TERMINATED);
}

REGION_HOOK int PAPI_hl_region_end(const char *name)
{
    return region_end(name, NAME_IS_TERMINATED);
}

/* An open region is reported all the time, so an intermediate read has nothing to add. */
REGION_HOOK int PAPI_hl_read(const char *name)
{
    (void)name;
    return PAPI_OK;
}

/* This frees the counters for PAPI's low-level API, and a program that uses that has it to itself.
 */
REGION_HOOK int PAPI_hl_stop(void)
{
    return PAPI_OK;
}

REGION_HOOK void papif_hl_region_begin(const char *name, int *check, int length)
{
    *check = PAPI_OK;
    region_begin(name, without_padding(name, length));
}

REGION_HOOK void papif_hl_region_end(const char *name, int *check, int length)
{
    *check = PAPI_OK;
    region_end(name, without_padding(name, length));
}

REGION_HOOK void papif_hl_read(const char *name, int *check, int length)
{
    (void)name;
    (void)length;
    *check = PAPI_OK;
}

REGION_HOOK void papif_hl_stop(int *check)
{
    *check = PAPI_OK;
}

OTHER_MANGLINGS(papif_hl_region_begin, PAPIF_HL_REGION_BEGIN);
OTHER_MANGLINGS(papif_hl_region_end, PAPIF_HL_REGION_END);
OTHER_MANGLINGS(papif_hl_read, PAPIF_HL_READ);
OTHER_MANGLINGS(papif_hl_stop, PAPIF_HL_STOP);
