/* Handles Ctrl-C and the other signals that end a command early. */
#pragma once

#include <stdatomic.h>

/* Makes SIGINT and SIGTERM set the returned flag, so that runs can stop cleanly. If the process is still alive half
 * a second later, it prints how to resume and exits. The database survives that, as it survives any kill. */
atomic_bool *interruption_catch(void);

/* Ensures that a signal that ends the program leaves no write-ahead log beside this database. */
void interruption_register_database(const char *path);

/* Call this at the start of main. If a signal handler restarted the program to clean up its databases, this does the
 * cleanup and does not return. */
void interruption_clean_up_if_asked(char **words);
