/* Pod documents, cut down to what scheduling reads. Nothing else of a pod is kept: no env, no command, no secret. */
#pragma once

#include "text/doc.h"

/* A copy of a Pod or a pod template without its name, so that replicas come out equal. A Pod with a uid gets the key
 * `admitted`. Unknown keys that look like misspellings of scheduling fields are errors. */
struct doc *pod_doc_reduce(struct arena *arena, const struct doc *pod, bool is_template, struct error *err);

/* A pod with one container that requests nothing. */
struct doc *pod_doc_blank(struct arena *arena, struct where where);

/* Narrows the pod's required node affinity to nodes whose `key` is one of the NULL-terminated `values`. */
void pod_doc_require_label(struct arena *arena, struct doc *pod, const char *key, const char *const *values);

/* Borrows `key`. */
void pod_doc_set(struct arena *arena, struct doc *pod, const char *section, const char *key, const char *text);
