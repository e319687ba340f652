/* Derives the pod specs of new revisions and of a StatefulSet's ordinals. */
#include "model/pod_revision.h"

struct relabelling {
    struct arena *arena;
    symbol key, old, value;
};

static struct selector relabel_selector(const struct relabelling *change, struct selector selector)
{
    struct requirement *items =
        arena_copy(change->arena, selector.requirements.items, selector.requirements.count * sizeof *items);
    for (size_t i = 0; i < selector.requirements.count; i++)
        if (items[i].key == change->key && items[i].values.count == 1 && items[i].values.items[0] == change->old)
            items[i].values.items = arena_copy(change->arena, &change->value, sizeof change->value);
    selector.requirements.items = items;
    return selector;
}

static pod_terms relabel_terms(const struct relabelling *change, pod_terms terms)
{
    struct pod_term *items = arena_copy(change->arena, terms.items, terms.count * sizeof *items);
    for (size_t i = 0; i < terms.count; i++) {
        items[i].selector = relabel_selector(change, items[i].selector);
        items[i].identity = pod_term_identity(&items[i]);
    }
    return (pod_terms){items, terms.count};
}

const struct pod_spec *pod_spec_relabel(struct catalog *catalog, const struct pod_spec *spec, symbol key, symbol value)
{
    struct relabelling change = {&catalog->arena, key, labels_get(spec->labels, key), value};
    struct pod_spec *copy = pod_spec_add(catalog, spec);
    copy->labels = labels_with(&catalog->arena, spec->labels, key, value);
    copy->pod_affinity = (struct pod_affinity){relabel_terms(&change, spec->pod_affinity.required),
                                               relabel_terms(&change, spec->pod_affinity.forbidden),
                                               relabel_terms(&change, spec->pod_affinity.preferred)};
    struct spread_constraint *constraints =
        arena_copy(&catalog->arena, spec->spread.items, spec->spread.count * sizeof *constraints);
    for (size_t i = 0; i < spec->spread.count; i++)
        constraints[i].selector = relabel_selector(&change, constraints[i].selector);
    copy->spread.items = constraints;
    return copy;
}

const struct pod_spec *pod_spec_admitted_like(struct catalog *catalog, const struct pod_spec *spec,
                                              const struct pod_spec *admitted)
{
    struct pod_spec *copy = pod_spec_add(catalog, spec);
    copy->requests = admitted->requests;
    copy->other_requests = admitted->other_requests;
    copy->containers = admitted->containers;
    copy->resources = admitted->resources;
    copy->refusal = admitted->refusal;
    copy->priority_class = admitted->priority_class;
    memcpy(copy->init_peaks, admitted->init_peaks, sizeof copy->init_peaks);
    copy->overhead_millicpu = admitted->overhead_millicpu;
    copy->priority = admitted->priority;
    copy->preempts = admitted->preempts;
    copy->namespace_labels = admitted->namespace_labels;
    return copy;
}

static bool has_template(claim_list templates, symbol name)
{
    FOR_EACH (template, templates)
        if (template->name == name)
            return true;
    return false;
}

const struct pod_spec *pod_spec_for_any_ordinal(struct catalog *catalog, const struct pod_spec *spec,
                                                const char *pod_name, claim_list templates)
{
    struct claim plain = {spec->namespace,
                          catalog->known.empty,
                          catalog->known.empty,
                          catalog->known.empty,
                          {.attributes_class = catalog->known.empty, .access = ACCESS_ONCE}};
    VEC(struct pod_volume) volumes = {0};
    FOR_EACH (template, templates)
        vec_push(&volumes, (struct pod_volume){template->name, .claim_template = template, .claim_outlives_pod = true});
    FOR_EACH (volume, spec->volumes) {
        if (has_template(templates, volume->name))
            continue;
        if (volume->claim_name && strcmp(volume->claim_name, FORMAT("%s-%s", volume->name, pod_name)) == 0)
            vec_push(&volumes, (struct pod_volume){volume->name,
                                                   .claim_template = arena_copy(&catalog->arena, &plain, sizeof plain),
                                                   .claim_outlives_pod = true});
        else
            vec_push(&volumes, *volume);
    }
    struct pod_spec *copy = pod_spec_add(catalog, spec);
    FOR_EACH (volume, volumes)
        copy->has_own_claims |= volume->claim_template != NULL;
    arena_keep(&catalog->arena, &copy->volumes, &volumes);
    VEC(struct label) labels = {0};
    FOR_EACH (label, spec->labels)
        if (!label_names_one_pod(label->key))
            vec_push(&labels, *label);
    arena_keep(&catalog->arena, &copy->labels, &labels);
    return copy;
}
