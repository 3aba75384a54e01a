#pragma once

#include "common/view/breakdown.h"
