// Updates a large tracer field in one sweep for each term; the cure does all terms in one sweep.
#include "../planted.h"

namespace
{
constexpr size_t cells = 5500000;
constexpr double dt = 1e-3, decay = 0.999;

double *tracer, *tendency, *running_mean;

template <class Update> void for_each_cell(Update update)
{
    for (size_t i = 0; i < cells; i++)
        update(i);
    END_OF_PASS();
}
} // namespace

void setup()
{
    tracer = new_doubles(cells);
    tendency = new_doubles(cells);
    running_mean = new_doubles(cells);
}

void kernel()
{
    const auto relax = [](size_t i) { tendency[i] = 0.6 * tendency[i] + (running_mean[i] - 1); };
    const auto advance = [](size_t i) { tracer[i] = decay * tracer[i] - dt * tendency[i]; };
    const auto emit = [](size_t i) { tracer[i] += dt * (2 - running_mean[i]); };
    const auto average = [](size_t i) { running_mean[i] += 0.01 * (tracer[i] - running_mean[i]); };

#ifdef CURED
    for_each_cell([&](size_t i) {
        relax(i);
        advance(i);
        emit(i);
        average(i);
    });
#else
    for_each_cell(relax);
    for_each_cell(advance);
    for_each_cell(emit);
    for_each_cell(average);
#endif
}
