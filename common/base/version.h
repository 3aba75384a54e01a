#pragma once

#define CARM_VERSION "0.1.0"
