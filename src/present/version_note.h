/* Says which version of Kubernetes an answer holds for. */
#pragma once

#include "present/report.h"
#include "store/experiment.h"
#include "text/json_writer.h"

/* Adds a verdict for each version that podsim does not know and ran as another. Otherwise, if all variants follow one
 * version that is not the default, it names that version in a remark. */
void version_note_write(struct report *report, const struct experiment *experiment);

/* Writes the keys `kubernetes` and, if podsim does not know the stated version, `unknown_kubernetes`. */
void version_note_put(struct json *json, const struct stored_variant *variant);
