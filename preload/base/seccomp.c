#include "preload/base/seccomp.h"

bool process_is_sandboxed;
