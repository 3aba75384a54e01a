/* The default name of a machine's results folder: <short model name>_<hash>. */
#pragma once

#include "common/machine/machine.h"

struct machine_name {
    char hash_input[512];
    char hash[9];
    char folder[40];
};

void machine_name_derive(const struct machine *machine, struct machine_name *name);
