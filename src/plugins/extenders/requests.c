/* Writes ExtenderArgs, ExtenderPreemptionArgs and ExtenderBindingArgs, which upstream defines in
 * staging/src/k8s.io/kube-scheduler/extender/v1/types.go. */
#include "plugins/extenders/requests.h"

#include <inttypes.h>

#include "model/node_doc.h"
#include "model/pod_doc.h"

struct pod_uid pod_uid_of(const struct pod *pod)
{
    struct pod_uid uid;
    format_into(uid.text, sizeof uid.text, "00000000-0000-4000-8000-%012" PRIx64, pod->submission);
    return uid;
}

/* A trace gives the requests of the pod as a whole, so they are all put on its first container. */
static void override_request(struct arena *arena, struct doc *pod, const struct resource *resource, const char *amount)
{
    for (const char *const *key = NAMES("containers", "initContainers"); *key; key++) {
        for (struct doc *container = (struct doc *)doc_first(doc_get(doc_get(pod, "spec"), *key)); container;
             container = container->next) {
            struct doc *resources = doc_ensure(arena, container, "resources", DOC_MAP);
            for (const char *const *side = NAMES("requests", "limits"); *side; side++) {
                doc_remove(doc_ensure(arena, resources, *side, DOC_MAP), resource->name);
                if (container == doc_at(pod, "spec.containers")->first && (**side == 'r' || resource->extended))
                    pod_doc_set(arena, resources, *side, resource->name, amount);
            }
        }
    }
}

static void put_pod(struct json *json, const char *key, const struct catalog *catalog, const struct pod *pod,
                    const struct node *node)
{
    struct arena arena = {0};
    const struct pod_spec *spec = pod->spec;
    struct doc *doc = doc_new(&arena, DOC_MAP, spec->doc->where);
    doc_copy_keys(&arena, doc, spec->doc, NAMES("metadata", "spec"));
    pod_doc_set(&arena, doc, "metadata", "name", pod->name);
    pod_doc_set(&arena, doc, "metadata", "namespace", spec->namespace);
    pod_doc_set(&arena, doc, "metadata", "uid", pod_uid_of(pod).text);
    FOR_EACH (label, spec->labels)
        pod_doc_set(&arena, doc_ensure(&arena, doc, "metadata", DOC_MAP), "labels", label->key, label->value);
    pod_doc_set(&arena, doc, "spec", "schedulerName", spec->scheduler_name);
    doc_put(doc_ensure(&arena, doc, "spec", DOC_MAP), "priority",
            doc_new_scalar(&arena, FORMAT("%d", pod->priority), doc->where));
    if (node)
        pod_doc_set(&arena, doc, "spec", "nodeName", node->name);
    pod_doc_set(&arena, doc, "status", "phase", node ? "Running" : "Pending");
    struct pod usual = {spec, spec->requests};
    FOR_EACH_BIT (resource, bit(RESOURCE_CPU) | bit(RESOURCE_MEMORY) | bit(RESOURCE_GPU)) {
        int64_t amount = pod_request(pod, (int)resource).amount;
        if (amount != pod_request(&usual, (int)resource).amount)
            override_request(&arena, doc, &catalog->resources[resource], quantity_format(amount, (int)resource).text);
    }
    json_doc(json, key, doc);
    arena_free(&arena);
}

static void put_node(struct json *json, const struct catalog *catalog, const struct node *node)
{
    struct arena arena = {0};
    struct node_spec spec = *node->spec;
    spec.taints = node->taints;
    spec.cordoned = node->cordoned;
    spec.is_not_ready = false;
    struct doc *doc = node_spec_doc(&arena, catalog, &spec);
    FOR_EACH (annotation, spec.annotations)
        pod_doc_annotate(&arena, doc, annotation->key, annotation->value);
    FOR_EACH (amount, spec.allocatable)
        if (!doc_get(doc_at(doc, "status.capacity"), catalog->resources[amount->resource].name))
            pod_doc_set(&arena, doc_ensure(&arena, doc, "status", DOC_MAP), "capacity",
                        catalog->resources[amount->resource].name,
                        quantity_format(amount->value, amount->resource).text);
    node_doc_set_ready(&arena, doc, "True");
    json_doc(json, NULL, doc);
    arena_free(&arena);
}

static void put_amounts(struct json *json, const char *key, const struct catalog *catalog, const int64_t *amounts)
{
    json_begin_map(json, key);
    for (int resource = 0; resource < catalog->resource_count; resource++)
        json_integer(json, catalog->resources[resource].name, amounts[resource]);
    json_end_map(json);
}

static void put_pair(struct json *json, const char *key, double cpu, double memory)
{
    json_begin_map(json, key);
    json_number(json, "cpu", cpu);
    json_number(json, "memory", memory);
    json_end_map(json);
}

/* Writes podsim's own addition to the request, for extenders.sendState. */
static void put_state(struct json *json, const struct cycle *cycle)
{
    const struct cluster *cluster = cycle->cluster;
    int64_t requests[RESOURCE_LIMIT] = {[RESOURCE_PODS] = 1};
    pod_add_requests(cycle->pod, requests, 1);
    json_begin_map(json, "Podsim");
    json_number(json, "timeSeconds", (double)cluster->now_us / 1e6);
    json_begin_map(json, "pod");
    put_amounts(json, "requests", cluster->catalog, requests);
    put_pair(json, "nonZeroRequests", (double)cycle->pod->requests.cpu.scored,
             (double)cycle->pod->requests.memory.scored);
    json_end_map(json);
    json_begin_map(json, "nodes");
    position_list feasible = cycle_feasible(cycle);
    FOR_EACH (position, feasible) {
        const struct node *node = cluster->order.items[*position];
        json_begin_map(json, node->name);
        put_amounts(json, "allocatable", cluster->catalog, node->allocatable);
        put_amounts(json, "requested", cluster->catalog, node->requested.amounts);
        put_pair(json, "nonZeroRequested", (double)node->requested.placed_millicpu,
                 (double)node->requested.placed_memory_bytes);
        json_begin_list(json, "freeGpuMilli");
        for (size_t card = 0; card < requested_numbered_cards(&node->requested); card++)
            json_integer(json, NULL, requested_card_free(&node->requested, card));
        json_end_list(json);
        json_end_map(json);
    }
    json_end_map(json);
    json_end_map(json);
}

struct json *request_for_nodes(const struct extender *extender, const struct cycle *cycle, bool with_state)
{
    const struct cluster *cluster = cycle->cluster;
    struct json *json = json_create();
    json_begin_map(json, NULL);
    put_pod(json, "Pod", cluster->catalog, cycle->pod, NULL);
    json_string(json, extender->takes_names ? "Nodes" : "NodeNames", NULL);
    if (!extender->takes_names)
        json_begin_map(json, "Nodes");
    json_begin_list(json, extender->takes_names ? "NodeNames" : "items");
    position_list feasible = cycle_feasible(cycle);
    FOR_EACH (position, feasible) {
        if (extender->takes_names)
            json_string(json, NULL, cluster->order.items[*position]->name);
        else
            put_node(json, cluster->catalog, cluster->order.items[*position]);
    }
    json_end_list(json);
    if (!extender->takes_names)
        json_end_map(json);
    if (with_state)
        put_state(json, cycle);
    json_end_map(json);
    return json;
}

static void put_victims(struct json *json, const struct extender *extender, const struct catalog *catalog,
                        const struct preemption_candidate *candidate)
{
    json_begin_map(json, candidate->node->name);
    json_begin_list(json, "Pods");
    FOR_EACH (victim, candidate->victims) {
        if (!extender->takes_names) {
            put_pod(json, NULL, catalog, *victim, candidate->node);
            continue;
        }
        json_begin_map(json, NULL);
        json_string(json, "UID", pod_uid_of(*victim).text);
        json_end_map(json);
    }
    json_end_list(json);
    json_integer(json, "NumPDBViolations", candidate->violations);
    json_end_map(json);
}

struct json *request_for_preemption(const struct extender *extender, const struct cycle *cycle,
                                    const preemption_candidates *candidates)
{
    const char *const keys[] = {"NodeNameToVictims", "NodeNameToMetaVictims"};
    struct json *json = json_create();
    json_begin_map(json, NULL);
    put_pod(json, "Pod", cycle->cluster->catalog, cycle->pod, NULL);
    json_string(json, keys[!extender->takes_names], NULL);
    json_begin_map(json, keys[extender->takes_names]);
    FOR_EACH (candidate, *candidates)
        if (candidate->victims.count)
            put_victims(json, extender, cycle->cluster->catalog, candidate);
    json_end_map(json);
    json_end_map(json);
    return json;
}

struct json *request_for_binding(const struct pod *pod, const struct node *node)
{
    struct json *json = json_create();
    json_begin_map(json, NULL);
    json_string(json, "PodName", pod->name);
    json_string(json, "PodNamespace", pod->spec->namespace);
    json_string(json, "PodUID", pod_uid_of(pod).text);
    json_string(json, "Node", node->name);
    json_end_map(json);
    return json;
}
