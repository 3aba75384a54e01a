/* The messages between the runtime, carmd and carm. On the wire each is one ZeroMQ frame that holds
 * the msgpack array [version, type, body]; a body is an array of its struct's fields, in the order
 * that schema.c gives. */
#pragma once

#include "common/analysis/advice.h"
#include "common/base/date.h"
#include "common/machine/machine.h"
#include "common/measurement/call.h"
#include "common/points/aggregate.h"
#include "common/run/outcome.h"
#include "common/wire/key.h"

enum {
    WIRE_VERSION = 3,
    OLDEST_WIRE_VERSION = 2, /* that spool files and journals may hold */
    SNAPSHOT_ROWS_MAX = 2048,
    SNAPSHOT_EVIDENCE_MAX = 256, /* rows that have some */
    SNAPSHOT_NOTICES_MAX = 128,
    MESSAGE_TO_COLLECTOR_MAX = 4 << 20, /* bytes; a full snapshot is under three quarters of it */
};

/* The rows that changed since the last acknowledged snapshot, as totals since the start. */
struct snapshot {
    uint64_t run_id;
    uint64_t sequence; /* rises; the collector ignores a snapshot older than one it has */
    struct process_info process;
    enum process_state state;
    struct machine *machines; /* one, until a snapshot is taken */
    size_t machine_count;
    struct run_request
        *requests; /* likewise: the run, for a collector that nobody has told of it */
    size_t request_count;
    struct row *rows;
    size_t row_count;
    struct notice *notices;
    size_t notice_count;
    struct sampled_call *calls; /* these and the rows are at most SNAPSHOT_ROWS_MAX together */
    size_t call_count;
};

struct ack {
    uint64_t sequence;
    uint64_t incarnation; /* changes when the collector may have forgotten earlier snapshots */
    uint32_t period_ms;   /* until it wants the next one */
    bool is_taken;        /* false if it does not know the run, or has no room */
};

struct run_request {
    uint64_t run_id;
    uint64_t record_id; /* the id that it has been stored under, or 0 */
    bool is_detached;   /* from carm env: no launcher opens or closes it */
    uint32_t launcher_pid;
    char launcher_host[HOST_NAME_SIZE];
    char listen[128]; /* the TCP endpoint that its launcher asked for, or empty */
    char *app_name;
    char *command;
    char date[DATE_SIZE];
    enum aggregation aggregation;
    uint32_t metrics;       /* a bit for each enum metric */
    char *machine_name;     /* empty: derive it from the machine that runs the program */
    struct machine machine; /* the launcher's, for a run in which no process names its own */
};

/* How other hosts reach a collector. */
struct address_request {
    char *listen;   /* a TCP endpoint to open unless one is open, or empty */
    struct key key; /* for it, from a private collector's predecessor; or empty */
};

struct collector_address {
    char *results_dir;
    char *network; /* TCP endpoints with commas between them, or empty */
    struct key key;
};

struct run_progress {
    uint32_t passes_needed; /* by --merge-runs; 0 if nothing has been measured */
    char backend[16];
};

/* What becomes of a run when it is closed. */
enum run_fate { RUN_STORE, RUN_REPORT_ONLY, RUN_DISCARD, RUN_FATE_COUNT };

struct run_closing {
    uint64_t run_id;
    struct run_ending ending;
    struct warnings warnings; /* the launcher's own */
    enum run_fate fate;
};

struct reported_point {
    struct point point;
    enum verdict_status status;
    struct verdict verdict;
};

struct reported_points {
    struct reported_point *items;
    size_t count;
};

struct reported_finding {
    char *point_name;
    struct finding finding;
};

/* What carm profile prints. The collector has analysed it, since only that has the roofs. */
struct run_report {
    char *failure; /* why nothing was stored; empty if it was, or if there are no points */
    char *path;    /* of the file that got the record, or empty */
    char *backend, *backend_reason;
    uint64_t processes;
    struct warnings warnings;
    struct reported_points points;   /* those of the record */
    struct reported_points hotspots; /* the slowest regions, functions or loops */
    uint64_t hotspot_count;          /* before the list was cut short; 0 if the run has none */
    enum aggregation hotspot_mode, aggregation; /* of the hotspots, and of the points */
    uint32_t metrics;                           /* that were asked for, and that some point has */
    double total_s;                             /* the time of the global point */
    double outside_regions_s;                   /* NaN if it has none, or that is not known */
    double stalled_s;                           /* as in a view */
    struct reported_finding *findings;          /* of the first points of carm report */
    size_t finding_count;
};

enum message_type {
    MESSAGE_SNAPSHOT,       /* to carmd, which answers with an ack */
    MESSAGE_ACK,            /* .ack */
    MESSAGE_OPEN_RUN,       /* to carmd, which answers with run-opened */
    MESSAGE_RUN_OPENED,     /* .run_id */
    MESSAGE_ASK_PROGRESS,   /* .run_id; to carmd, which answers with progress */
    MESSAGE_PROGRESS,       /* .progress */
    MESSAGE_CLOSE_RUN,      /* to carmd, which answers with a report */
    MESSAGE_REPORT,         /* .report */
    MESSAGE_BACKEND_FAILED, /* .text; to a run's launcher, unasked */
    MESSAGE_REFUSAL,        /* .text; the answer to anything that carmd cannot do */
    MESSAGE_ASK_ADDRESS,    /* to carmd, which answers with an address */
    MESSAGE_ADDRESS,        /* .address */
    MESSAGE_HEARTBEAT,      /* .run_id; from its launcher, unanswered */
    MESSAGE_IMPORT_RUN,     /* as open-run, but refused while the run goes on */
    MESSAGE_TYPE_COUNT
};

struct encoded_message {
    char *bytes;
    size_t size;
};

struct message {
    enum message_type type;
    union {
        struct snapshot snapshot;
        struct run_request request;
        struct run_progress progress;
        struct run_closing closing;
        struct run_report report;
        struct address_request address_request;
        struct collector_address address;
        struct ack ack;
        uint64_t run_id;
        char *text;
    };
    struct msgpack_zone *storage;  /* of a decoded message's strings and lists */
    struct encoded_message source; /* a decoded message's own bytes, in that storage */
};

/* Needs no library at run time. A NULL string is sent as an empty one. Returns 0 or -ENOMEM. The
 * caller frees the bytes. */
int message_encode(const struct message *message, struct encoded_message *encoded);

/* The same without malloc: the bytes go to `room`, and become the message's source. Returns 0 or
 * -EMSGSIZE. */
int message_encode_into(struct message *message, char *room, size_t size);

/* Accepts any bytes, and allocates in proportion to their size. Returns 0, -EPROTONOSUPPORT for
 * another version, -EBADMSG or -ENOMEM. After a success the caller calls message_release. */
int message_decode(const void *bytes, size_t size, struct message *message);
void message_release(struct message *message);

/* Decodes the one reply that the runtime reads, with no library. Returns 0, or -EBADMSG for any
 * other bytes. */
int message_decode_ack(const void *bytes, size_t size, struct ack *ack);
