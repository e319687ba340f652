/* Removes the text that kubectl prints around its JSON and YAML. The text is overwritten with spaces, so that the
 * lines after it keep their numbers. */
#pragma once

#include <stdbool.h>

/* `kubectl cluster-info dump` prints the containers' logs between its documents. `in_logs` remembers, from one call to
 * the next, whether the text ended in the middle of a log. */
void kubectl_blank_logs(char *text, const char *end, bool *in_logs);

/* kubectl's warnings and its own log lines end up in the file when standard error is saved with the output. */
void kubectl_blank_warnings(char *text, const char *end);

/* Like kubectl_blank_warnings, but stops at the first line that is not a warning. */
void kubectl_blank_leading_warnings(char *text, const char *end);
