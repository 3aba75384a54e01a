/* What the routes of one service share. */
#pragma once

#include "common/store/catalog.h"
#include "daemon/collector/collector.h"
#include "daemon/dashboard/api/served_trace.h"
#include "daemon/dashboard/http/access.h"
#include "daemon/dashboard/http/server.h"
#include "daemon/dashboard/jobs/job.h"

enum job_kind { JOB_BENCHMARK, JOB_PROFILE, JOB_KIND_COUNT };

/* Whoever needs both takes the catalog's lock before the collector's. */
struct dashboard {
    struct collector *collector; /* borrowed */
    const char *endpoint;        /* the collector's; borrowed */
    struct catalog catalog;
    struct tokens tokens;
    uint64_t instance;                /* tells the page of a restart */
    struct served_trace *trace;       /* NULL outside Paraver mode */
    pthread_mutex_t lock;             /* guards the jobs and the settings file */
    struct job *jobs[JOB_KIND_COUNT]; /* the latest of each kind, or NULL */
    struct server server;
};
