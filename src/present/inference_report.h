/* What `podsim verify` says about the configuration that best explains a recording. */
#pragma once

#include "present/report.h"
#include "study/inference/inference.h"
#include "text/json_writer.h"

/* Returns the changes as flags, such as "--set weights.NodeAffinity=2". The caller frees the text. */
char *inference_as_flags(const struct inference *inference);

/* Adds the best configuration, with the values that fit as well. */
void inference_add_table(struct report *report, const struct inference *inference);
/* Adds a remark on the weights that the recording cannot tell, if there are any. */
void inference_add_untold(struct report *report, const struct inference *inference);

void inference_put_json(struct json *json, const struct inference *inference);
