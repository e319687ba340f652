/* Reads the Conversion object, in which convert keeps what neither a Kubernetes object nor a row of a trace can say.
 * writers/conversion_doc.c writes it. In each function, `conversions` is the list of those among the cluster's files.
 */
#pragma once

#include "scenario/pools/pool_sizing.h"
#include "world/scenario.h"

/* Restores the controllers that ran beside a converted recording, and adds the idle namespaces to the catalog. */
void conversion_restore_objects(struct read_context *in, const struct doc *conversions, struct objects *objects);

/* The date of the converted trace's time zero, since 1970; 0 if it had none. */
int64_t conversion_start_date_us(struct read_context *in, const struct doc *conversions);

/* Gives a workload that has been read what its source knew beyond the rows. */
void conversion_restore_workload(struct read_context *in, const struct doc *conversions, struct workload *workload);

/* The names of the generated streams whose pods were in gangs. */
symbol_list conversion_generated_gangs(struct read_context *in, const struct doc *conversions);

/* The last three give what was worked out before any run of a generated workload, if the trace is still that workload.
 */

/* Empty if they are not known. */
typical_pods conversion_typical_pods(struct read_context *in, const struct doc *conversions,
                                     const struct scenario *scenario);

/* NULL if it is not known. */
const struct need *conversion_need(struct read_context *in, const struct doc *conversions,
                                   const struct workload *workload);

/* Does nothing unless the scenario has as many slices, of the same window, as the converted one had. */
void conversion_restore_slices(struct read_context *in, const struct doc *conversions, struct scenario *scenario);
