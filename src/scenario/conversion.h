/* Reads the Conversion object, in which `podsim convert` keeps what neither a Kubernetes object nor a row of a trace
 * can say. writers/conversion_doc.c writes it. In each function, `conversions` is the list of the Conversion objects in
 * the cluster's files. */
#pragma once

#include "scenario/pools/pool_sizing.h"
#include "world/scenario.h"

/* Restores the controllers that ran beside a converted recording, and adds the idle namespaces to the catalog. */
void conversion_restore_objects(struct read_context *in, const struct doc *conversions, struct objects *objects);

/* Returns the version of Kubernetes that the converted scenario followed. It is zero if the nodes show that version. */
struct kubernetes_version conversion_version(const struct doc *conversions, struct error *err);

/* Returns the date of the converted trace's time zero, counted from 1970, or 0 if the trace had no dates. */
int64_t conversion_start_date_us(struct read_context *in, const struct doc *conversions);

/* Adds to a workload what its rows cannot say: that it was a recording, or the pod sizes of its generator. */
void conversion_restore_workload(struct read_context *in, const struct doc *conversions, struct workload *workload);

/* Returns the names of the generated streams whose pods were in gangs. */
symbol_list conversion_generated_gangs(struct read_context *in, const struct doc *conversions);

/* The functions below restore what podsim worked out about a generated workload before any run. That is known only if
 * the trace has not been cut or added to since it was converted. */

/* Returns the typical pods, or an empty list if they are not known. */
typical_pods conversion_typical_pods(struct read_context *in, const struct doc *conversions,
                                     const struct scenario *scenario);

/* Returns what the workload's pods ask for, or NULL if that is not known. */
const struct need *conversion_need(struct read_context *in, const struct doc *conversions,
                                   const struct workload *workload);

/* Restores the starts of the slices, if the scenario has the same window and number of slices as the converted one. */
void conversion_restore_slices(struct read_context *in, const struct doc *conversions, struct scenario *scenario);
