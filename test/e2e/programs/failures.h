/* What fail_nth and the sender's stand-in for malloc agree on. */
#pragma once

/* A system call that no kernel has. It asks whether an allocation is to fail, and then gives
 * ENOMEM. Its argument says whether carm's own code makes the allocation. */
enum { ASK_ABOUT_ALLOCATION = 1000 };
