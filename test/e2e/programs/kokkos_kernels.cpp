/* A Kokkos program that knows nothing of carm. */
#include <Kokkos_Core.hpp>

#include <cstdio>

int main(int argc, char **argv)
{
    const Kokkos::ScopeGuard guard(argc, argv);
    const int size = 1000;
    const Kokkos::View<double *> x("x", size);
    double sum = 0;

    Kokkos::Profiling::pushRegion("solve");
    for (int pass = 0; pass < 3; pass++)
        Kokkos::parallel_for(
            "shift", size, KOKKOS_LAMBDA(int i) { x(i) += 1.5; });
    Kokkos::parallel_reduce(
        "dot", size, KOKKOS_LAMBDA(int i, double &part) { part += x(i) * x(i); }, sum);
    Kokkos::Profiling::popRegion();
    std::printf("%g\n", sum);
}
