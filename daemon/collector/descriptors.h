/* Keeps peers from taking all of the collector's descriptors, or too much memory. A peer that finds
 * no room waits in the kernel's queue, and spools meanwhile.
 *
 * This replaces accept4, as libzmq (4.3.5) has no other way to limit connections. It accepts them
 * on its own thread, before a ZAP handler or a monitor hears of them, and ZMQ_MAX_SOCKETS does not
 * count them. Nor can RLIMIT_NOFILE be the limit: on EMFILE ipc_listener.cpp aborts and
 * tcp_listener.cpp spins, and a run could not be stored either. */
#pragma once

/* Raises the limit as far as it goes, and sets some aside. Call it before any thread starts. */
void descriptors_set_aside(void);

/* Lets one listener, the dashboard's, accept connections however many peers there are. Returns how
 * many it may hold at once. */
unsigned descriptors_share_reserve(int listener);
