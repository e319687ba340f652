/* Reads a scheduler's configuration in any of the forms in which people have one. */
#pragma once

#include "model/read_context.h"
#include "sched/config.h"
#include "text/doc_reader.h"
#include "text/keys.h"

/* Finds the KubeSchedulerConfiguration, Policy or Volcano configuration in a file. The file may also hold other
 * objects, or hold the configuration in a ConfigMap. The result lives in the catalog's arena, and is NULL on an
 * error. */
const struct doc *config_find(struct read_context *in, struct source *source);

/* If the object is a ConfigMap, parses each of its entries that matches the regular expression `pattern`, and visits
 * the documents in it. */
void config_map_read_each(const struct doc *object, const char *pattern, doc_visitor *visit, void *context,
                          struct error *err);

/* A configuration, with the scenario's settings that change how it is read. */
struct config_request {
    const struct doc *doc;
    const struct doc *profile, *weights, *args, *tie_break; /* The scenario's keys of these names; any may be NULL. */
    const struct doc *percentage;                           /* Its percentageOfNodesToScore, or NULL. */
    bool skips_unknown, takes_all_pods;
    bool calls_extenders, sends_state;
};

/* The top-level scenario keys that change how a configuration is read. */
extern const struct key config_keys[];

/* Makes the request for the configuration `doc` from those keys. The caller sets `calls_extenders`. */
struct config_request config_request_read(const struct doc *doc, const struct doc *settings, struct error *err);

/* Turns a configuration into the profiles that the scheduler runs, or returns NULL on an error. It follows the
 * catalog's version of Kubernetes. `as_v1` gets the document that this kube-scheduler would need to do the same. */
const struct scheduler_config *config_resolve(struct read_context *in, const struct config_request *request,
                                              const struct doc **as_v1);

/* Sets the error that config_resolve would set in any version of Kubernetes, and gives no warnings. */
void config_check(struct catalog *catalog, const struct config_request *request, struct error *err);
