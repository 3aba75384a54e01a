/* What a service adds to the collector: the page, its API and its jobs. */
#pragma once

#include "daemon/catalog/catalog.h"
#include "daemon/collector.h"
#include "daemon/dashboard_options.h"
#include "daemon/http/access.h"
#include "daemon/jobs/job.h"

enum job_kind { JOB_BENCHMARK, JOB_PROFILE, JOB_KIND_COUNT };

/* Whoever needs both takes the catalog's lock before the collector's. */
struct dashboard {
    struct collector *collector; /* borrowed */
    const char *endpoint;        /* the collector's; borrowed */
    struct catalog catalog;
    struct tokens tokens;
    uint64_t instance; /* tells the page of a restart */
    bool logs_requests;
    pthread_mutex_t lock;             /* guards the jobs and the settings file */
    struct job *jobs[JOB_KIND_COUNT]; /* the latest of each kind, or NULL */
    struct mg_context *server;
};

/* Starts to serve, and prints the URL. Returns 0, or -1 after logging the cause and the remedy.
 * Either way the caller calls dashboard_close. */
int dashboard_open(struct dashboard *dashboard, const struct dashboard_options *options,
                   struct collector *collector, const char *endpoint);

/* Also cancels the jobs. */
void dashboard_close(struct dashboard *dashboard);

/* Logs where the carmd that already serves `results_dir` has its dashboard, if that is known. */
void dashboard_point_to_other(const char *results_dir);

/* Extends the timelines that are due. The caller holds the collector's lock. Returns the
 * milliseconds until the next is due, or -1 without live runs. */
long dashboard_sample_timelines(struct dashboard *dashboard);
