/* A site's evidence as a line of the raw rows. docs/file-formats.md has its members. */
#pragma once

#include <json-c/json.h>

#include "common/measurement/evidence.h"

void evidence_put(json_object *line, const struct site_evidence *evidence);

/* What is absent is 0. */
void evidence_get(json_object *line, struct site_evidence *evidence);
