/* Functions whose symbols are not their names. */
#include <cstdlib>

namespace physics
{
template <typename Real> struct Solver {
    __attribute__((noinline)) static Real relax(long rounds)
    {
        volatile Real sum = 0;

        for (long i = 0; i < rounds; i++)
            sum = sum + 1;
        return sum;
    }
};
} // namespace physics

extern "C" void twin_of_other_file(long rounds);
extern "C" void fortran_procedure(long rounds) __asm__("__heat_MOD_step");

extern "C" {
__attribute__((noinline)) static void twin(long rounds)
{
    for (volatile long i = 0; i < rounds; i = i + 1)
        continue;
}
}

#ifdef OTHER_FILE
void twin_of_other_file(long rounds)
{
    twin(rounds);
}

void fortran_procedure(long rounds)
{
    for (volatile long i = 0; i < rounds; i = i + 2)
        continue;
}
#else
int main(int argc, char **argv)
{
    long rounds = std::strtol(argv[argc - 1], nullptr, 10);

    physics::Solver<float>::relax(rounds / 4);
    twin(rounds);
    twin_of_other_file(rounds);
    fortran_procedure(2 * rounds);
}
#endif
