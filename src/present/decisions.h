/* Prints explanations of scheduling decisions, as text or as JSON. */
#pragma once

#include <stdio.h>

#include "sim/explain.h"
#include "sim/node_history.h"
#include "text/json_writer.h"

/* Prints one decision, with the scores of at most `max_nodes` nodes. */
void decision_print(const struct explanation *explanation, size_t max_nodes, FILE *out);

/* Prints the scheduling attempts of one pod, and how the pod ended. */
void pod_history_print(const struct pod_history *pod_history, const char *name, size_t max_nodes, FILE *out);

/* Prints one decision as one line of JSON. `attempt` is NULL unless the decision comes from a replay. */
void decision_print_json(const struct explanation *explanation, const struct attempt *attempt, FILE *out);

/* Print what the node autoscalers say of one node, as text or as one line of JSON. */
void node_history_print(const struct node_history *history, FILE *out);
void node_history_print_json(const struct node_history *history, FILE *out);

/* Writes only the key "best" of that JSON: the nodes that tie for the best score. */
void decision_put_best(struct json *json, const struct explanation *explanation);

/* Writes only the key "nodes" of that JSON: each node's scores, or why it was rejected. */
void decision_put_nodes(struct json *json, const struct explanation *explanation);
