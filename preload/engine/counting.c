#include "preload/engine/counting.h"

const uint64_t no_events[EVENT_MAX];
