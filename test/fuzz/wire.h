#pragma once

/* Between the messages of one input of the wire fuzzer. */
#define SEPARATOR "NEXT"
