/* Reads pod affinity, topology spread constraints and host ports. */
#include "model/pod_rules.h"

#include "base/hash.h"
#include "model/features.h"
#include "model/pod_requests.h"

struct term_owner {
    symbol namespace;
    label_set labels;
};

uint64_t pod_term_identity(const struct pod_term *term)
{
    uint64_t identity =
        selector_hash(selector_hash(hash_address(0, term->topology_key), &term->selector), &term->namespace_selector);
    FOR_EACH (name, term->namespaces)
        identity = hash_address(identity, *name);
    return identity;
}

static struct pod_term read_term(struct read_context *in, const struct doc *doc, const struct term_owner *owner,
                                 int weight)
{
    struct arena *arena = &in->catalog->arena;
    field_strict_map(
        doc,
        NAMES("labelSelector", "namespaceSelector", "namespaces", "topologyKey", "matchLabelKeys", "mismatchLabelKeys"),
        in->err);
    struct pod_term term = {
        .selector = selector_read(in, doc_get(doc, "labelSelector")),
        .namespace_selector = selector_read(in, doc_get(doc, "namespaceSelector")),
        .namespaces = read_symbols(in, doc_get(doc, "namespaces")),
        .topology_key = read_symbol(in, field_required(doc, "topologyKey", in->err)),
        .weight = weight,
    };
    bool has_keys = owner->labels.count && (doc_get(doc, "matchLabelKeys") || doc_get(doc, "mismatchLabelKeys"));
    label_set labels =
        has_keys && read_has_feature(in, FEATURE_MATCH_LABEL_KEYS_IN_POD_AFFINITY) ? owner->labels : (label_set){0};
    term.selector = selector_with_own_values(arena, term.selector, read_symbols(in, doc_get(doc, "matchLabelKeys")),
                                             MATCH_IN, labels);
    term.selector = selector_with_own_values(arena, term.selector, read_symbols(in, doc_get(doc, "mismatchLabelKeys")),
                                             MATCH_NOT_IN, labels);
    if (!term.namespaces.count && !term.namespace_selector.present)
        term.namespaces = (symbol_list){arena_copy(arena, &owner->namespace, sizeof(symbol)), 1};
    term.identity = pod_term_identity(&term);
    return term;
}

struct pod_affinity pod_affinity_read(struct read_context *in, const struct doc *affinity, symbol owner_namespace,
                                      label_set owner_labels, bool merged)
{
    static const char *const keys[] = {"requiredDuringSchedulingIgnoredDuringExecution",
                                       "preferredDuringSchedulingIgnoredDuringExecution", NULL};
    struct term_owner owner = {owner_namespace, merged ? (label_set){0} : owner_labels};
    const struct doc *sides[] = {field_strict_map(doc_get(affinity, "podAffinity"), keys, in->err),
                                 field_strict_map(doc_get(affinity, "podAntiAffinity"), keys, in->err)};
    struct pod_affinity result;
    READ_LIST(in, struct pod_term, result.required, item, doc_get(sides[0], keys[0]), read_term(in, item, &owner, 0));
    READ_LIST(in, struct pod_term, result.forbidden, item, doc_get(sides[1], keys[0]), read_term(in, item, &owner, 0));
    VEC(struct pod_term) preferred = {0};
    for (size_t side = 0; side < COUNT_OF(sides); side++) {
        DOC_EACH (item, field_list(doc_get(sides[side], keys[1]), in->err)) {
            int weight = (int)field_integer(field_required(item, "weight", in->err), 1, 1, 100, in->err);
            vec_push(&preferred,
                     read_term(in, field_required(item, "podAffinityTerm", in->err), &owner, side ? -weight : weight));
        }
    }
    arena_keep(&in->catalog->arena, &result.preferred, &preferred);
    return result;
}

static struct spread_constraint read_constraint(struct read_context *in, const struct doc *doc, label_set owner_labels)
{
    static const char *const policies[] = {"Ignore", "Honor", NULL};
    field_strict_map(doc,
                     NAMES("maxSkew", "topologyKey", "whenUnsatisfiable", "labelSelector", "minDomains",
                           "nodeAffinityPolicy", "nodeTaintsPolicy", "matchLabelKeys"),
                     in->err);
    struct selector selector = selector_read(in, doc_get(doc, "labelSelector"));
    return (struct spread_constraint){
        .selector = selector_with_own_values(&in->catalog->arena, selector,
                                             read_symbols(in, doc_get(doc, "matchLabelKeys")), MATCH_IN, owner_labels),
        .topology_key = read_symbol(in, field_required(doc, "topologyKey", in->err)),
        .max_skew = (int32_t)field_integer(field_required(doc, "maxSkew", in->err), 1, 1, INT32_MAX, in->err),
        .min_domains = (int32_t)field_integer(doc_get(doc, "minDomains"), 1, 1, INT32_MAX, in->err),
        .hard = field_choice(field_required(doc, "whenUnsatisfiable", in->err), 0,
                             NAMES("ScheduleAnyway", "DoNotSchedule"), in->err),
        .honors_affinity = field_choice(doc_get(doc, "nodeAffinityPolicy"), 1, policies, in->err),
        .honors_taints = field_choice(doc_get(doc, "nodeTaintsPolicy"), 0, policies, in->err),
    };
}

spread_constraints spread_constraints_read(struct read_context *in, const struct doc *list, label_set owner_labels)
{
    spread_constraints constraints;
    READ_LIST(in, struct spread_constraint, constraints, item, list, read_constraint(in, item, owner_labels));
    for (size_t i = 0; i < constraints.count; i++)
        for (size_t j = 0; j < i; j++)
            if (constraints.items[i].topology_key == constraints.items[j].topology_key &&
                constraints.items[i].hard == constraints.items[j].hard)
                error_at(in->err, list->where, "keep one for each pair of topologyKey and whenUnsatisfiable",
                         "two spread constraints are over %s", constraints.items[i].topology_key);
    return constraints;
}

host_ports host_ports_read(struct read_context *in, const struct doc *pod_spec)
{
    static const char *const protocols[] = {"TCP", "UDP", "SCTP", NULL};
    VEC(struct host_port) found = {0};
    for (int init = 0; init < 2; init++) {
        DOC_EACH (container, doc_get(pod_spec, init ? "initContainers" : "containers")) {
            DOC_EACH (port, !init || is_sidecar(container) ? field_list(doc_get(container, "ports"), in->err) : NULL) {
                int number = (int)field_integer(doc_get(port, "hostPort"), 0, 0, UINT16_MAX, in->err);
                symbol address = read_symbol(in, doc_get(port, "hostIP"));
                symbol protocol = catalog_intern(
                    in->catalog, protocols[field_choice(doc_get(port, "protocol"), 0, protocols, in->err)]);
                if (number && (!init || read_has_feature(in, FEATURE_SIDECAR_HOST_PORTS)))
                    vec_push(&found, (struct host_port){*address && strcmp(address, "0.0.0.0") != 0 ? address : NULL,
                                                        protocol, number});
            }
        }
    }
    host_ports ports;
    arena_keep(&in->catalog->arena, &ports, &found);
    return ports;
}
