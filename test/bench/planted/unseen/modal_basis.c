/* Takes spectral elements from modal to nodal values at the arithmetic peak, so has no cure. */
#include "../planted.h"

enum { MODES = 48, NODES = 48, NODE_BLOCK = 6, PACKS = 4, PACK_BLOCK = 2, STAGES = 400 };

typedef double Pack __attribute__((vector_size(64))); /* one value of eight elements */

static const double *basis;
static Pack *modal, *nodal;

void setup(void)
{
    basis = new_doubles(MODES * NODES);
    modal = (Pack *)new_doubles(MODES * PACKS * 8);
    nodal = (Pack *)new_doubles(NODES * PACKS * 8);
}

static void evaluate_block(int node, int pack)
{
    Pack sums[NODE_BLOCK][PACK_BLOCK] = { 0 };

    for (int mode = 0; mode < MODES; mode++)
        for (int n = 0; n < NODE_BLOCK; n++)
            for (int p = 0; p < PACK_BLOCK; p++)
                sums[n][p] += basis[mode * NODES + node + n] * modal[mode * PACKS + pack + p];
    for (int n = 0; n < NODE_BLOCK; n++)
        for (int p = 0; p < PACK_BLOCK; p++)
            nodal[(node + n) * PACKS + pack + p] = sums[n][p];
}

void kernel(void)
{
    for (int stage = 0; stage < STAGES; stage++) {
        for (int node = 0; node < NODES; node += NODE_BLOCK)
            for (int pack = 0; pack < PACKS; pack += PACK_BLOCK)
                evaluate_block(node, pack);
        END_OF_PASS();
    }
}
