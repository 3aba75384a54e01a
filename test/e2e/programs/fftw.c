/* Prints a digest of some transforms. FFTW_ESTIMATE makes the same plans in each run. */
#include <fftw3.h>
#include <stdio.h>

int main(void)
{
    enum { SIZE = 3 << 12 };
    fftw_complex *in = fftw_alloc_complex(SIZE), *out = fftw_alloc_complex(SIZE);
    fftw_plan plan = fftw_plan_dft_1d(SIZE, in, out, FFTW_FORWARD, FFTW_ESTIMATE);
    double digest = 0;

    for (int round = 0; round < 1000; round++) {
        for (int i = 0; i < SIZE; i++) {
            in[i][0] = (i + round) % 17;
            in[i][1] = i % 5;
        }
        fftw_execute(plan);
        digest += out[round][0] - out[SIZE - 1 - round][1];
    }
    printf("%a\n", digest);
    return 0;
}
