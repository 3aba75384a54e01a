/* The variables through which `carm profile` tells the runtime what to do. */
#pragma once

#define ENV_COLLECTOR "CARM_COLLECTOR"   /* a ZeroMQ endpoint */
#define ENV_RUN_ID "CARM_RUN_ID"         /* hexadecimal; without it the runtime does nothing */
#define ENV_PASS "CARM_PASS"             /* which execution of the command this is, from 0 */
#define ENV_BACKEND "CARM_BACKEND"       /* auto, or the name of a source */
#define ENV_LEDGER_DIR "CARM_LEDGER_DIR" /* a folder for the ledgers; without it, memory */
