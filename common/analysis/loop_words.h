/* Puts a loop's finding into words. */
#pragma once

#include <stdio.h>

#include "common/analysis/diagnosis.h"

/* Writes sentences that say why the finding holds. */
void loop_words_evidence(FILE *out, const struct studied_loop *studied,
                         const struct loop_finding *finding);

/* Static. */
const char *loop_words_remedy(const struct studied_loop *studied,
                              const struct loop_finding *finding);
