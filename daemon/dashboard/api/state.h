/* What the routes of one service share. */
#pragma once

#include "common/store/catalog.h"
#include "daemon/collector/collector.h"
#include "daemon/dashboard/api/run_cache.h"
#include "daemon/dashboard/api/served_trace.h"
#include "daemon/dashboard/http/access.h"
#include "daemon/dashboard/http/server.h"
#include "daemon/dashboard/jobs/job_table.h"

struct dashboard {
    struct collector *collector; /* borrowed */
    const char *endpoint;        /* the collector's; borrowed */
    struct catalog catalog;
    struct run_cache runs;
    pthread_mutex_t import_lock; /* held by the one import that runs */
    struct tokens tokens;
    bool shares_source;         /* with those who have the read-only token */
    uint64_t instance;          /* tells the page of a restart */
    struct served_trace *trace; /* NULL outside Paraver mode */
    struct job_table jobs;
    struct server server;
};
