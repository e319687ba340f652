/* Watches, audit logs and Prometheus' history. All the files of a scenario make one recording, so its events reach the
 * survey only after the last. */
#pragma once

#include "input/traces/survey.h"

/* Does nothing if no file was a recording. */
void recording_reader_finish(struct survey *survey);
