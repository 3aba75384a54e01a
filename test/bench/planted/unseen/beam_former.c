/* Sums delayed sensor traces into a beam, one a pass; the cure keeps the sums in registers. */
#include "../planted.h"

enum { SENSORS = 6, SAMPLES = 256, DELAY_STEP = 8, DELAYS = 4, BEAMS = 12000 };
enum { TRACE_LENGTH = SAMPLES + DELAY_STEP * DELAYS };

static double *traces, *beam;

void setup(void)
{
    traces = new_doubles(SENSORS * TRACE_LENGTH);
    beam = new_doubles(SAMPLES);
}

static const double *delayed(int sensor, unsigned direction)
{
    return traces + sensor * TRACE_LENGTH + sensor * direction % DELAYS * DELAY_STEP;
}

static void add_traces(double *restrict sum, unsigned direction)
{
#ifdef CURED
    for (int t = 0; t < SAMPLES; t++) {
        double value = sum[t];

        for (int sensor = 0; sensor < SENSORS; sensor++)
            value += delayed(sensor, direction)[t];
        sum[t] = value;
    }
#else
    for (int sensor = 0; sensor < SENSORS; sensor++) {
        const double *trace = delayed(sensor, direction);

#pragma GCC unroll 4
        for (int t = 0; t < SAMPLES; t++)
            sum[t] += trace[t];
        END_OF_PASS();
    }
#endif
}

void kernel(void)
{
    for (unsigned direction = 0; direction < BEAMS; direction++) {
        add_traces(beam, direction);
        END_OF_PASS();
    }
}
