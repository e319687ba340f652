/* Reads a scheduler's configuration in any of the forms in which people have one. */
#pragma once

#include "model/read_context.h"
#include "sched/config.h"
#include "text/doc_reader.h"

/* The KubeSchedulerConfiguration, Policy or Volcano configuration in a file, which may also hold other objects, or hold
 * it in a ConfigMap. It lives in the catalog's arena. NULL on an error. */
const struct doc *config_find(struct read_context *in, struct source *source);

/* If the object is a ConfigMap: visits the documents in those of its entries in which the pattern is found. */
void config_map_read_each(const struct doc *object, const char *pattern, doc_visitor *visit, void *context,
                          struct error *err);

struct config_request {
    const struct doc *doc;
    const struct doc *profile, *weights, *args, *tie_break; /* The scenario's keys of these names; any may be NULL. */
    bool skips_unknown, takes_all_pods;
    bool calls_extenders, sends_state;
};

/* NULL on an error. `as_v1` gets the document that kube-scheduler 1.34 would need to do the same. */
const struct scheduler_config *config_resolve(struct read_context *in, const struct config_request *request,
                                              const struct doc **as_v1);
