/* The variables through which `carm profile` tells the runtime what to do. */
#pragma once

#define ENV_COLLECTOR "CARM_COLLECTOR"   /* a ZeroMQ endpoint */
#define ENV_RUN_ID "CARM_RUN_ID"         /* hexadecimal; without it the runtime does nothing */
#define ENV_PASS "CARM_PASS"             /* which execution of the command this is, from 0 */
#define ENV_BACKEND "CARM_BACKEND"       /* auto, or the name of a source */
#define ENV_LEDGER_DIR "CARM_LEDGER_DIR" /* a folder for the ledgers; without it, memory */
#define ENV_ISA "CARM_ISA"               /* these three are names with commas between them */
#define ENV_DATA_TYPE "CARM_DATA_TYPE"
#define ENV_METRICS "CARM_METRICS"
#define ENV_MERGE_RUNS "CARM_MERGE_RUNS" /* 1 if the command runs once for each pass */
#define ENV_WHOLE "CARM_WHOLE"           /* 1 to count whole programs, even those with regions */

/* The user's own: names the counter recipe, in place of the CPU's. */
#define ENV_PMU "CARM_PMU"
