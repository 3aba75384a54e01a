// Four loops in lambdas, which Kokkos and TBB inline into their own functions.
#include <Kokkos_Core.hpp>
#include <tbb/global_control.h>
#include <tbb/parallel_for.h>

static constexpr long LENGTH = 1000000;
static constexpr int ROUNDS = 200;

struct Vectors {
    Kokkos::View<double *> x{ "x", LENGTH }, y{ "y", LENGTH };

    __attribute__((noinline)) void axpy() const
    {
        auto a = x, b = y;

        Kokkos::parallel_for(
            "my_axpy", LENGTH, KOKKOS_LAMBDA(long i) { a(i) += 3 * b(i); });
    }

    __attribute__((noinline)) double dot() const
    {
        auto a = x, b = y;
        double sum = 0;

        Kokkos::parallel_reduce(
            "my_dot", LENGTH, KOKKOS_LAMBDA(long i, double &part) { part += a(i) * b(i); }, sum);
        return sum;
    }
};

// NOLINTNEXTLINE(bugprone-exception-escape)
int main()
{
    using Range = tbb::blocked_range<long>;
    const Kokkos::ScopeGuard kokkos;
    const tbb::global_control two_threads(tbb::global_control::max_allowed_parallelism, 2);
    const Vectors vectors;
    double *a = vectors.x.data(), *b = vectors.y.data();

    for (int round = 0; round < ROUNDS; round++) {
        vectors.axpy();
        vectors.dot();
        tbb::parallel_for(Range(0, LENGTH), [=](Range range) {
            for (long i = range.begin(); i < range.end(); i++) // the first
                a[i] += 3 * b[i];
        });
        tbb::parallel_for(Range(0, LENGTH), [=](Range range) {
            for (long i = range.begin(); i < range.end(); i++) // the second
                b[i] = 2 * a[i] / (b[i] + 1);
        });
    }
}
