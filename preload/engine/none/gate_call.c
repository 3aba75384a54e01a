#include "preload/engine/gate.h"

int gate_call(gate_task *task, void *data, size_t number)
{
    gate_run(task, data, number, NULL);
    return 0;
}
