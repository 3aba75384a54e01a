/* Ordinary compiled code, for comparison with the oracle. What it executes must not depend on where
 * the heap or the stack lies, so its data is static and aligned. */
#include <complex.h>
#include <math.h>

#include "scenario.h"

enum { N = 203 };

static _Alignas(4096) double a[N], b[N], c[N], matrix[24][24], product[24][24];
static _Alignas(4096) float singles[N];
static _Alignas(4096) int indices[N];
static _Alignas(4096) char text[8192], copy[8192];
static volatile double sink;

static void fill(void)
{
    for (int i = 0; i < N; i++) {
        b[i] = 0.37 * i + 1;
        c[i] = 90.0 / (i + 1);
        singles[i] = (float)i;
        indices[i] = i * 37 % N;
        matrix[i % 24][i / 24] = i;
    }
    memset(text, 'x', 5000);
}

static __attribute__((noinline)) void run_loops(void)
{
    double sum = 0;

    for (int i = 0; i < N; i++)
        a[i] = b[i] + 3 * c[i];
    for (int i = 1; i < N - 1; i++)
        singles[i] = sqrtf(singles[i]) / (float)b[i];
    for (int i = 0; i < N; i++)
        sum += b[i] > 20 ? a[indices[i]] : -c[i];
    for (int i = 0; i < 24; i++)
        for (int k = 0; k < 24; k++)
            for (int j = 0; j < 24; j++)
                product[i][j] += matrix[i][k] * matrix[k][j];
    /* Long enough to become a hot loop, and then to change its usual path. */
    for (int i = 0; i < 5000; i++) {
        if (i > 3000 ? i % 7 : i % 97 == 0)
            sink = b[i % N] / 3;
        else if (i % 5)
            sink = c[i % N];
    }
    sink = sum + product[3][4];
}

static __attribute__((noinline)) void run_math_library(void)
{
    long double wide = 1;

    for (int i = 0; i < N; i++) {
        sink = sin(b[i]) + exp(-c[i]) * pow(b[i], 1.7) + log(c[i]) + cabs(b[i] + c[i] * I);
        wide = wide * 1.001L + b[i];
    }
    sink = (double)wide;
}

static __attribute__((noinline)) double fibonacci(int n)
{
    return n < 2 ? 1.5 : fibonacci(n - 1) + fibonacci(n - 2) * 0.5;
}

static int compare(const void *left, const void *right)
{
    return *(const int *)left - *(const int *)right;
}

static __attribute__((noinline)) void run_calls(void)
{
    static volatile size_t size = 1500;

    sink = fibonacci(13);
    for (int i = 0; i < N; i++)
        indices[i] = i;
    for (int i = 0; i < N; i += 7)
        sink = bsearch(&i, indices, N, sizeof(int), compare) != NULL;
    memcpy(copy + 3, text, size);
    sink = (double)strlen(text) + strtod("2.5e-3", NULL);
}

#define REGION(name)                                                                               \
    SCENARIO(name)                                                                                 \
    {                                                                                              \
        for (long turn = 0; turn < (number ? number : 1); turn++) {                                \
            fill();                                                                                \
            begin(#name);                                                                          \
            run_##name();                                                                          \
            end(#name);                                                                            \
            sink = 0;                                                                              \
        }                                                                                          \
    }

REGION(loops)
REGION(math_library)
REGION(calls)
