/* Where a process's totals go, and what it says of its run, as its environment has it. */
#pragma once

#include <limits.h>

#include "common/wire/message.h"

struct route {
    char collector[256], network[512], home_host[HOST_NAME_SIZE];
    struct key key;
    char spool_dir[PATH_MAX]; /* empty: never spool */
    char app_name[256], machine_name[NAME_MAX + 1];
    bool has_app_name;
    struct run_request request; /* without its strings, date and machine */
};

/* At load time, because programs change their environment. Makes no system call. */
void route_read(struct route *route);

/* Whether `host` is not the one on which the run was set up. */
bool route_is_remote(const struct route *route, const char *host);

/* What to connect to from `host`, with commas between the endpoints; borrowed, and may be empty. */
const char *route_endpoints(const struct route *route, const char *host);

/* What the first snapshots carry besides rows. */
struct introduction {
    struct run_request request;
    char command[1024];
};

/* Reads /proc and /sys. The introduction borrows from the route. */
void route_introduce(const struct route *route, struct introduction *introduction);
void introduction_attach(struct introduction *introduction, struct snapshot *snapshot, bool is_due);
