/* Explanations, for a person or for a program. */
#pragma once

#include <stdio.h>

#include "sim/explain.h"
#include "text/json_writer.h"

void decision_print(const struct explanation *explanation, size_t most_nodes, FILE *out);
void pod_history_print(const struct pod_history *pod_history, const char *name, size_t most_nodes, FILE *out);

/* One line. `attempt` is NULL outside a replay. */
void decision_print_json(const struct explanation *explanation, const struct attempt *attempt, FILE *out);

/* Its keys "best" and "nodes" alone. */
void decision_put_best(struct json *json, const struct explanation *explanation);
void decision_put_nodes(struct json *json, const struct explanation *explanation);
