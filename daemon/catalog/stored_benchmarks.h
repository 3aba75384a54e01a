#pragma once

#include "common/results/stored_benchmarks.h"
