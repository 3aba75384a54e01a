/* Keeps peers from taking all of the collector's descriptors, or too much memory. libzmq aborts
 * when an ipc listener has none left and spins when a TCP one has not, and a run could not be
 * stored either. A peer that finds no room waits in the kernel's queue, and spools meanwhile. */
#pragma once

/* Raises the limit as far as it goes, and sets some aside. Call it before any thread starts. */
void descriptors_set_aside(void);
