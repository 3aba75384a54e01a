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

enum request_stage { REQUEST_NEW, REQUEST_AWAITS_BODY, REQUEST_ANSWERED, REQUEST_DROPPED };

struct request {
    struct MHD_Connection *connection;
    struct dashboard *dashboard;
    const char *method, *path;
    enum request_stage stage;
    enum access access;
    char *body; /* terminated; NULL unless it was asked for */
    size_t body_size, announced_size;
    enum http_status status;
};

/* Borrows its arguments. NULL when out of memory. The caller frees it; freeing NULL is fine. */
struct request *request_new(struct MHD_Connection *connection, struct dashboard *dashboard,
                            const char *method, const char *path);
void request_free(struct request *request);

/* These three borrow from the request, and give NULL for what is absent. */
const char *request_header(const struct request *request, const char *name);
const char *request_cookie(const struct request *request, const char *name);
const char *request_text(const struct request *request, const char *parameter);

/* NaN unless the parameter is a number. */
double request_number(const struct request *request, const char *parameter);

/* Asks for the body, or sends a refusal if its size is unknown or over `limit` bytes. */
void request_await_body(struct request *request, size_t limit);

/* Returns 0, or -EMSGSIZE for more than was asked for. */
int request_add_to_body(struct request *request, const char *bytes, size_t size);

/* Sets the status, and returns {error} to send. The message names the cause and the remedy. */
json_object *request_fail(struct request *request, enum http_status status, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

/* Copies `text`. `cookie` is the value of a Set-Cookie header, or NULL. */
void request_send(struct request *request, const char *type, const char *cookie, const char *text);

/* Frees `answer`; NULL stands for a lack of memory. */
void request_send_json(struct request *request, json_object *answer);

/* Sends an error, given as to request_fail. */
#define REQUEST_REFUSE(request, ...) request_send_json(request, request_fail(request, __VA_ARGS__))
