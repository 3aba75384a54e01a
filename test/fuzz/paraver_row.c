#include "test/fuzz/paraver.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    return fuzz_file("solver.row", data, size);
}
