/* Checks each request's token and origin, and hands it to its route. */
#pragma once

#include "daemon/dashboard/http/server.h"

server_handler routes_answer;
