/* Ctrl-C, and the other signals that end a command early. */
#pragma once

#include <stdatomic.h>

/* From now on a signal sets the flag, so that runs can stop in good order. If the process is still there half a second
 * later, it is ended with a word on how to resume. That is as safe for the database as any kill. */
atomic_bool *interruption_catch(void);

/* From now on, a signal that ends the program leaves no write-ahead log beside this database. */
void interruption_mind_database(const char *path);
/* For the start of main. It does not return if the program was started to do that tidying. */
void interruption_tidy_if_asked(char **words);
