/* Containers that admission webhooks add to pods, such as a service mesh's proxy. podsim cannot call the webhooks, but
 * the dumped pods show what they add. */
#pragma once

#include "model/pod_spec.h"

typedef VEC(struct container) container_array;

/* Returns the containers of a workload's pods that its template lacks. The caller frees the array. If the template is
 * NULL, or names none of the containers, nothing is known to be injected. */
container_array injected_containers(const struct pod_spec *pods, const struct doc *template);

/* Removes from `containers` those whose names are not in `others`. */
void containers_keep_shared(container_array *containers, const container_array *others);

/* Returns a copy of a template from pod_doc_reduce, with those of the containers that it lacks. */
struct doc *template_with_containers(struct arena *arena, const struct doc *template,
                                     const container_array *containers);
