#pragma once

#include "common/view/mark.h"
