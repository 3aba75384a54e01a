/* A dot product that keeps its order. The cure lets the compiler reorder it. */
#include <numeric>
#include <vector>

#include "planted.h"

static std::vector<double> *left, *right;
double product;

void setup()
{
    left = new std::vector<double>(1500, 0.5);
    right = new std::vector<double>(1500, 0.25);
}

void kernel()
{
    for (int pass = 0; pass < 3000; pass++) {
        product = std::inner_product(left->begin(), left->end(), right->begin(), 0.0);
        END_OF_PASS();
    }
}
