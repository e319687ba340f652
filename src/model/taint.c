/* Reads taints and tolerations, and matches them. Mirrors ToleratesTaint in k8s.io/api/core/v1/toleration.go. */
#include "model/taint.h"

#include "base/hash.h"

#include "base/clock.h"

static unsigned read_effects(struct read_context *in, const struct doc *value)
{
    int index = field_choice(value, -1, NAMES("NoSchedule", "PreferNoSchedule", "NoExecute"), in->err);
    return index < 0 ? EFFECTS_ALL : 1U << index;
}

static struct taint read_taint(struct read_context *in, const struct doc *doc)
{
    return (struct taint){
        .key = read_symbol(in, field_required(doc, "key", in->err)),
        .value = read_symbol(in, doc_get(doc, "value")),
        .effect = read_effects(in, field_required(doc, "effect", in->err)),
    };
}

taint_list taints_read(struct read_context *in, const struct doc *list)
{
    taint_list taints;
    READ_LIST(in, struct taint, taints, item, list, read_taint(in, item));
    return taints;
}

static struct toleration read_toleration(struct read_context *in, const struct doc *doc)
{
    int64_t seconds = field_integer(doc_get(doc, "tolerationSeconds"), INT64_MAX, -INT64_MAX, INT64_MAX, in->err);
    return (struct toleration){
        .key = read_symbol(in, doc_get(doc, "key")),
        .value = read_symbol(in, doc_get(doc, "value")),
        .effects = read_effects(in, doc_get(doc, "effect")),
        .any_value = field_choice(doc_get(doc, "operator"), 0, NAMES("Equal", "Exists"), in->err),
        .for_us = seconds > TIME_LIMIT_US / SECOND_US ? TIME_NEVER : MAX(seconds, 0) * SECOND_US,
    };
}

toleration_list tolerations_read(struct read_context *in, const struct doc *list)
{
    toleration_list tolerations;
    READ_LIST(in, struct toleration, tolerations, item, list, read_toleration(in, item));
    return tolerations;
}

uint64_t tolerations_hash(uint64_t seed, toleration_list tolerations)
{
    uint64_t hash = hash_mix(seed, tolerations.count);
    FOR_EACH (toleration, tolerations)
        hash = hash_mix(hash_address(hash_address(hash, toleration->key), toleration->value),
                        toleration->effects * 2 + toleration->any_value);
    return hash;
}

const struct toleration *toleration_for(toleration_list tolerations, const struct taint *taint)
{
    FOR_EACH (toleration, tolerations)
        if (toleration->effects & taint->effect && (toleration->key == taint->key || !*toleration->key) &&
            (toleration->any_value || toleration->value == taint->value))
            return toleration;
    return NULL;
}

int taints_untolerated(taint_list taints, unsigned effects, toleration_list tolerations)
{
    int count = 0;
    FOR_EACH (taint, taints)
        count += taint->effect & effects && !toleration_for(tolerations, taint);
    return count;
}
