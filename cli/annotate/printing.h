/* A listing for the terminal. */
#pragma once

#include <stdio.h>

#include "common/listing/listing.h"

/* Warns of its files' flaws, and prints the parts that have text. */
void listing_print(FILE *file, const struct listed_run *run, const struct listing *listing);
