/* Ctrl-C and SIGTERM. */
#pragma once

#include <stdatomic.h>

/* From now on a signal sets the flag, so that runs can stop in good order. If the process is still there half a second
 * later, it is ended with a word on how to resume. That is as safe for the database as any kill. */
atomic_bool *interruption_catch(void);
