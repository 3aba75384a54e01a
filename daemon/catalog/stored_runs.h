#pragma once

#include "common/results/stored_runs.h"
