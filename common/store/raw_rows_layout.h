/* What the writer and the reader of raw rows agree on. The reader takes any layout, and is fastest
 * with this one. */
#pragma once

enum { RAW_ROWS_VERSION = 2 };

#define PROCESS_PREFIX "{\"type\":\"process\","
#define EVENTS_PREFIX ",\"events\":" /* a process's last member */
#define ROW_PREFIX "{\"type\":\"row\",\"region\":\""
