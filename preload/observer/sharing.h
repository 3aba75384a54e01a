/* The lines that a process's threads have lately been seen to write. Threads race for its entries,
 * which can lose or blur one, and nothing worse. Nothing here locks or calls malloc. */
#pragma once

#include <stdint.h>

enum sharing { NOT_SHARED, SHARES_LINE, SHARES_BYTES };

/* Notes a store by `writer`, which is not 0, in the window of that number. `bytes` has a bit for
 * each byte of the line. */
enum sharing sharing_note_store(uint64_t line, uint64_t bytes, uint16_t writer, uint16_t window);

void sharing_forget_parent(void);
