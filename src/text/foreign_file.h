/* Files that people give podsim by mistake. A parser's complaint about such a file would point at the wrong cause. */
#pragma once

#include "text/doc.h"
#include "text/source.h"

/* Sets `err` if the start of the source shows what else it is. Call this before anything is taken from the source, and
 * report the error only if reading fails, so that a file which merely looks foreign is still read. */
void foreign_file_describe(const struct source *source, struct error *err);

/* Sets `err` and returns true if the document is an entry of a cloud provider's log that podsim cannot unwrap. */
bool foreign_file_refuse_log_entry(const struct doc *doc, struct error *err);
