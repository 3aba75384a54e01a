#pragma once

#include "cli/bench/request.h"

/* Carries a request out, from the topology to the result files. Returns carm's exit status. */
int session_run(struct request *request);
