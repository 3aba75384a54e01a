/* cmocka, with what it needs before it. */
#pragma once

#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

/* cmocka's own rounds to float and accepts NaN. */
#define assert_near(value, expected)                                                               \
    assert_true(fabs((value) - (expected)) <= 1e-12 * fabs((double)(expected)))

#define TEST(name) static void name(__attribute__((unused)) void **state)
