/* The variables through which `carm profile` and `carm env` tell the runtime what to do. */
#pragma once

#define ENV_COLLECTOR "CARM_COLLECTOR"   /* a ZeroMQ endpoint */
#define ENV_RUN_ID "CARM_RUN_ID"         /* hexadecimal; with 0 or none, the runtime rests */
#define ENV_PASS "CARM_PASS"             /* which execution of the command this is, from 0 */
#define ENV_BACKEND "CARM_BACKEND"       /* auto, or the name of a source */
#define ENV_LEDGER_DIR "CARM_LEDGER_DIR" /* carm profile's folder for its host's ledgers */
#define ENV_ISA "CARM_ISA"               /* these three are names with commas between them */
#define ENV_DATA_TYPE "CARM_DATA_TYPE"
#define ENV_METRICS "CARM_METRICS"
#define ENV_MERGE_RUNS "CARM_MERGE_RUNS" /* 1 if the command runs once for each pass */
#define ENV_WHOLE "CARM_WHOLE"           /* 1 to count whole programs, even those with regions */
#define ENV_THREAD_SCOPE "CARM_THREAD_SCOPE" /* 1 if a region holds only its own thread's work */
/* Only this time is measured: its start, and perhaps a comma and its end, in ns since 1970. */
#define ENV_SLICE "CARM_SLICE"
/* 1 if the ISAs and the data type are to leave no event out. */
#define ENV_ALL_KINDS "CARM_ALL_KINDS"
/* What launcher_place_signature gave for carm itself, if a launcher had started it. */
#define ENV_OUTER_PLACE "CARM_OUTER_PLACE"

#define ENV_HOST "CARM_HOST"           /* where the collector's socket and the ledgers are */
#define ENV_NETWORK "CARM_NETWORK"     /* for other hosts: TCP endpoints with commas between them */
#define ENV_KEY "CARM_KEY"             /* the secret for TCP */
#define ENV_SPOOL_DIR "CARM_SPOOL_DIR" /* for totals that no collector takes */
#define ENV_DETACHED "CARM_DETACHED"   /* 1 if the run has no launcher */
#define ENV_APP_NAME "CARM_APP_NAME"   /* these three describe the run, as the options do */
#define ENV_AGGREGATION "CARM_AGGREGATION"
#define ENV_MACHINE_NAME "CARM_MACHINE_NAME"

/* The runtime's own. The first lists the variables that it added to a child's environment, and that
 * the child's runtime takes out again. The second makes the library a sender for that folder. */
#define ENV_ADDED "CARM_ADDED"
#define ENV_SENDER "CARM_SENDER"

/* From the dashboard to the carm profile that it starts: the id to give the run. */
#define ENV_JOB_ID "CARM_JOB_ID"

/* Open MPI passes names that start with this to other hosts, and not on a command line. A variable
 * that is secret or holds free text has such a twin. */
#define ENV_TWIN_PREFIX "OMPI_"

/* The bytes that the benchmark found L3 to hold, for the simulation of caches. */
#define ENV_L3_BYTES "CARM_L3_BYTES"

/* The user's own: the TCP endpoint that a collector opens for a run under a launcher. */
#define ENV_LISTEN "CARM_LISTEN"

/* The user's own: names the counter recipe, in place of the CPU's. */
#define ENV_PMU "CARM_PMU"

/* The user's own: 0 for a run without samples of the call stacks. */
#define ENV_STACKS "CARM_STACKS"

/* The user's own: 0 for a run of the counting engine without windows. */
#define ENV_WINDOWS "CARM_WINDOWS"
