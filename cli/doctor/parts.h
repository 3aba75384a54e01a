/* What this build of carm has, and what it was built without. */
#pragma once

struct part {
    const char *name;
    const char *state; /* "fact" or "cause; remedy" */
};

enum { PART_COUNT = 4 };

void parts_describe(struct part parts[PART_COUNT]);

/* Of the libraries whose headers it was compiled with, as in "glibc 2.28, ZeroMQ 4.3.5". */
const char *parts_list_versions(void);
