/* Arithmetic on the threads that OpenMP is asked for: "double" or "extended". */
#include <stdio.h>
#include <string.h>

enum { STEPS = 60000000 };

__attribute__((noinline)) static double add_doubles(volatile double step)
{
    double sum = 0, addend = step;

    for (int i = 0; i < STEPS; i++)
        sum += addend;
    return sum;
}

__attribute__((noinline)) static double add_extended(volatile long double step)
{
    long double sum = 0, addend = step;

    for (int i = 0; i < STEPS; i++)
        sum += addend;
    return (double)sum;
}

int main(int argc, char **argv)
{
    double total = 0;

#pragma omp parallel reduction(+ : total)
    total += argc > 1 && strcmp(argv[1], "extended") == 0 ? add_extended(1) : add_doubles(1);
    printf("%.0f\n", total);
    return 0;
}
