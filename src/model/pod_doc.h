/* Pod documents, cut down to what scheduling reads. Nothing else of a pod is kept: no env, no command, no secret. */
#pragma once

#include "model/read_context.h"
#include "text/doc.h"

#define ANNOTATION_MIRROR "kubernetes.io/config.mirror"
#define ANNOTATION_DELETION_COST "controller.kubernetes.io/pod-deletion-cost"
#define ANNOTATION_DO_NOT_DISRUPT "karpenter.sh/do-not-disrupt"
#define ANNOTATION_SAFE_TO_EVICT "cluster-autoscaler.kubernetes.io/safe-to-evict"
#define ANNOTATION_DAEMON_SET_POD "cluster-autoscaler.kubernetes.io/daemonset-pod"
#define ANNOTATION_SCALE_UP_DELAY "cluster-autoscaler.kubernetes.io/pod-scale-up-delay"
#define ANNOTATION_DESCHEDULE "descheduler.alpha.kubernetes.io/evict"
#define ANNOTATION_PREFER_NO_EVICTION "descheduler.alpha.kubernetes.io/prefer-no-eviction"
/* On a template that was made from a pod which had been through an API server. */
#define ANNOTATION_ADMITTED "podsim/admitted"
/* On a pod or a template that convert wrote: podsim has applied defaulting and admission to it already. */
#define ANNOTATION_DEFAULTED "podsim/defaulted"
/* On a template that convert wrote: the KIND/NAME of the template that its pods first came from, or "" for none. */
#define ANNOTATION_TEMPLATE_OF "podsim/template-of"

/* The annotations that pod_doc_reduce keeps. NULL-terminated. */
extern const char *const pod_doc_annotations[];

/* Returns a copy of a Pod or a pod template that has only the fields that scheduling reads. The name is left out, so
 * that replicas come out equal. A Pod with a uid gets the extra key `admitted`, and such a Pod or a template gets
 * `ownerExists`. Unknown keys that look like misspellings of scheduling fields are errors. */
struct doc *pod_doc_reduce(struct arena *arena, const struct doc *pod, bool is_template, struct error *err);

/* Gives the reduced copy all of the original's annotations, if the catalog keeps annotations. Returns the copy. */
struct doc *pod_doc_keep_annotations(struct read_context *in, struct arena *arena, struct doc *reduced,
                                     const struct doc *pod);

/* A pod with one container that requests nothing. */
struct doc *pod_doc_blank(struct arena *arena, struct where where);

/* Narrows the pod's required node affinity to nodes whose `key` is one of the NULL-terminated `values`. */
void pod_doc_require_label(struct arena *arena, struct doc *pod, const char *key, const char *const *values);

/* Sets `section.key` to a string, and creates the section if need be. Borrows `key`. */
void pod_doc_set(struct arena *arena, struct doc *pod, const char *section, const char *key, const char *text);

/* Removes the node affinity by which a DaemonSet ties its pod to one node, so that the DaemonSet's pods come out
 * equal. Returns that node's name, or NULL if the pod has no such affinity. */
symbol pod_doc_extract_pinned_node(struct read_context *in, struct doc *pod);

/* Replaces the pod's ownerReferences with one controller. */
void pod_doc_set_owner(struct arena *arena, struct doc *pod, const char *kind, const char *name);

/* Sets an annotation on an object of any kind. Borrows `key`. */
void pod_doc_annotate(struct arena *arena, struct doc *object, const char *key, const char *text);
