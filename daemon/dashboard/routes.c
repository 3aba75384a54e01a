#include "daemon/dashboard/routes.h"

#include "common/base/array.h"
#include "daemon/dashboard/api/api.h"
#include "daemon/dashboard/http/assets.h"

#define NO_ACCESS_PAGE "/no-access.html"

static const struct route {
    const char *method, *path;
    enum access access;
    size_t body_limit; /* 0: it takes no body */
    api_handler *handle;
} routes[] = {
    { "GET", "/api/v1/about", ACCESS_READER, 0, api_about },
    { "GET", "/api/v1/status", ACCESS_READER, 0, api_status },
    { "GET", "/api/v1/machines", ACCESS_READER, 0, api_machines },
    { "GET", "/api/v1/runs", ACCESS_READER, 0, api_runs },
    { "DELETE", "/api/v1/run", ACCESS_OWNER, 0, api_remove_run },
    { "GET", "/api/v1/points", ACCESS_READER, 0, api_points },
    { "GET", "/api/v1/breakdown", ACCESS_READER, 0, api_breakdown },
    { "GET", "/api/v1/callers", ACCESS_READER, 0, api_callers },
    { "GET", "/api/v1/listing", ACCESS_READER, 0, api_listing },
    { "GET", "/api/v1/timeline", ACCESS_READER, 0, api_timeline },
    { "GET", "/api/v1/comparison", ACCESS_READER, 0, api_comparison },
    { "GET", "/api/v1/scaling", ACCESS_READER, 0, api_scaling },
    { "GET", "/api/v1/settings", ACCESS_READER, 0, api_settings },
    { "PATCH", "/api/v1/settings", ACCESS_OWNER, BODY_LIMIT, api_change_settings },
    { "POST", "/api/v1/import", ACCESS_OWNER, IMPORT_LIMIT, api_import },
    { "GET", "/api/v1/job", ACCESS_OWNER, 0, api_job },
    { "POST", "/api/v1/job", ACCESS_OWNER, BODY_LIMIT, api_start_job },
    { "DELETE", "/api/v1/job", ACCESS_OWNER, 0, api_cancel_job },
    { "GET", "/api/v1/paraver", ACCESS_READER, 0, api_trace },
    { "GET", "/api/v1/paraver/plot", ACCESS_READER, 0, api_trace_plot },
    { "GET", "/api/v1/paraver/timeline", ACCESS_READER, 0, api_trace_timeline },
    { "GET", "/api/v1/paraver/burst", ACCESS_READER, 0, api_trace_burst },
    { "GET", "/api/v1/paraver/roof", ACCESS_READER, 0, api_trace_roof },
    { "POST", "/api/v1/paraver/export", ACCESS_OWNER, 0, api_trace_export },
};

/* A NULL `method` stands for any. */
static const struct route *find_route(const char *method, const char *path)
{
    for (const struct route *route = routes; route < routes + ARRAY_LENGTH(routes); route++) {
        if (strcmp(path, route->path) == 0 && (!method || strcmp(method, route->method) == 0))
            return route;
    }
    return NULL;
}

static void answer_from_api(struct request *request)
{
    const struct route *route = find_route(request->method, request->path);

    if (!find_route(NULL, request->path))
        REQUEST_REFUSE(request, HTTP_NOT_FOUND, "there is no such route; the API is at /api/v1/");
    else if (!route)
        REQUEST_REFUSE(request, HTTP_METHOD_NOT_ALLOWED, "this route does not take %s",
                       request->method);
    else if (request->access < route->access)
        REQUEST_REFUSE(request, HTTP_FORBIDDEN,
                       "this needs the owner's token as 'Authorization: Bearer'; open the URL that "
                       "carm gui printed");
    else if (route->body_limit && !request->body)
        request_await_body(request, route->body_limit);
    else
        request_send_json(request, route->handle(request));
}

/* The cookie lets the page load its scripts, and be reloaded without a token in its URL. */
static void send_asset(struct request *request, const char *type, const char *text)
{
    const struct tokens *tokens = &request->dashboard->tokens;
    bool has_tls = request->dashboard->server.options.certificate_path != NULL;
    char cookie[160];

    snprintf(cookie, sizeof(cookie), "%s=%s; Path=/; Max-Age=2592000; HttpOnly; SameSite=Strict%s",
             tokens->cookie_name, tokens->reader, has_tls ? "; Secure" : "");
    request_send(request, type, strcmp(type, "text/html") == 0 ? cookie : NULL, text);
}

/* A person gets a page, and a script the usual error. */
static void refuse_token(struct request *request)
{
    const char *type, *page = asset_find(NO_ACCESS_PAGE, &type);

    if (strstr(request_header(request, "Accept") ?: "", type)) {
        request->status = HTTP_UNAUTHORIZED;
        request_send(request, type, NULL, page);
    } else {
        REQUEST_REFUSE(request, HTTP_UNAUTHORIZED,
                       "the token is missing or wrong; open the whole URL that carm gui printed");
    }
}

void routes_answer(struct request *request)
{
    const char *type, *asset = asset_find(request->path, &type);

    request->access = access_of(&request->dashboard->tokens, request);
    if (request->access == ACCESS_NONE)
        refuse_token(request);
    else if (is_from_another_origin(request))
        REQUEST_REFUSE(request, HTTP_FORBIDDEN, "requests from another origin are refused");
    else if (asset && (!strcmp(request->method, "GET") || !strcmp(request->method, "HEAD")))
        send_asset(request, type, asset);
    else
        answer_from_api(request);
}
