/* One HTTP request, from its parameters to its answer. */
#pragma once

#include "common/files/json.h"

enum access { ACCESS_NONE, ACCESS_READER, ACCESS_OWNER };

enum http_status {
    HTTP_OK = 200,
    HTTP_BAD_REQUEST = 400,
    HTTP_UNAUTHORIZED = 401,
    HTTP_FORBIDDEN = 403,
    HTTP_NOT_FOUND = 404,
    HTTP_METHOD_NOT_ALLOWED = 405,
    HTTP_CONFLICT = 409,
    HTTP_LENGTH_REQUIRED = 411,
    HTTP_TOO_LARGE = 413,
    HTTP_SERVER_ERROR = 500,
};

struct request {
    struct mg_connection *connection;
    struct dashboard *dashboard;
    const char *method, *path;
    enum access access;
    char *body; /* terminated; NULL until it is read */
    size_t body_size;
    enum http_status status;
    char **decoded; /* what request_text has returned */
    size_t decoded_count;
};

/* These two borrow from the request, and give NULL for what is absent. */
const char *request_header(const struct request *request, const char *name);
const char *request_text(struct request *request, const char *parameter);

/* NaN unless the parameter is a number. */
double request_number(struct request *request, const char *parameter);

/* Returns NULL, or the refusal to send if the body is not there whole or has over `limit` bytes. */
json_object *request_read_body(struct request *request, size_t limit);

/* Sets the status, and returns {error} to send. The message names the cause and the remedy. */
json_object *request_fail(struct request *request, enum http_status status, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

/* `headers` are further whole lines. */
void request_send(struct request *request, const char *type, const char *headers, const char *text);

/* Frees `answer`; NULL stands for a lack of memory. */
void request_send_json(struct request *request, json_object *answer);

void request_release(struct request *request);
