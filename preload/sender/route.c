#include "preload/sender/route.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "common/base/text.h"
#include "common/wire/endpoint.h"
#include "common/wire/environment.h"

#define VALUE_OF(name) (getenv(name) ?: getenv(ENV_TWIN_PREFIX name))
#define COPY(array, name) text_copy(array, sizeof(array), VALUE_OF(name) ?: "")

void route_read(struct route *route)
{
    const char *aggregation = getenv(ENV_AGGREGATION) ?: "";

    COPY(route->collector, ENV_COLLECTOR);
    COPY(route->network, ENV_NETWORK);
    COPY(route->home_host, ENV_HOST);
    COPY(route->key.hex, ENV_KEY);
    COPY(route->spool_dir, ENV_SPOOL_DIR);
    COPY(route->app_name, ENV_APP_NAME);
    COPY(route->machine_name, ENV_MACHINE_NAME);
    route->has_app_name = VALUE_OF(ENV_APP_NAME) != NULL;
    route->request.is_detached = getenv(ENV_DETACHED) != NULL;
    for (enum aggregation mode = 0; mode < AGGREGATION_COUNT; mode++) {
        if (strcmp(aggregation, aggregation_names[mode]) == 0)
            route->request.aggregation = mode;
    }
}

bool route_is_remote(const struct route *route, const char *host)
{
    return *route->home_host && strcmp(route->home_host, host) != 0;
}

const char *route_endpoints(const struct route *route, const char *host)
{
    bool is_remote = route_is_remote(route, host);

    if (!text_starts_with(route->collector, IPC_SCHEME))
        return route->collector;
    /* Hosts can share a name, and a container with a name of its own can share the socket. */
    bool sees_socket = access(route->collector + strlen(IPC_SCHEME), F_OK) == 0;
    if (*route->network && (is_remote || !sees_socket))
        return route->network;
    return is_remote && !sees_socket ? "" : route->collector;
}

static void read_command(char *command, size_t size)
{
    int fd = open("/proc/self/cmdline", O_RDONLY | O_CLOEXEC);
    ssize_t length = fd < 0 ? 0 : read(fd, command, size - 1);

    for (ssize_t i = 0; i < length - 1; i++)
        command[i] = command[i] ?: ' ';
    if (fd >= 0)
        close(fd);
}

void route_introduce(const struct route *route, struct introduction *introduction)
{
    struct run_request *request = &introduction->request;

    *introduction = (struct introduction){ .request = route->request };
    read_command(introduction->command, sizeof(introduction->command));
    request->command = introduction->command;
    request->app_name =
        route->has_app_name ? (char *)route->app_name : program_invocation_short_name;
    request->machine_name = (char *)route->machine_name;
    machine_detect("", &request->machine);
}

void introduction_attach(struct introduction *introduction, struct snapshot *snapshot, bool is_due)
{
    snapshot->machines = &introduction->request.machine;
    snapshot->requests = &introduction->request;
    snapshot->machine_count = snapshot->request_count = is_due;
}
