/* Taints and tolerations. */
#pragma once

#include "model/read_context.h"

/* Each effect is a bit, so that a set of effects is a mask. A toleration without an effect has all the bits. */
enum {
    EFFECT_NO_SCHEDULE = 1,
    EFFECT_PREFER_NO_SCHEDULE = 2,
    EFFECT_NO_EXECUTE = 4,
    EFFECTS_DO_NOT_SCHEDULE = EFFECT_NO_SCHEDULE | EFFECT_NO_EXECUTE,
    EFFECTS_ALL = 7,
};

struct taint {
    symbol key, value;
    unsigned effect;
};
typedef LIST(struct taint) taint_list;

struct toleration {
    symbol key, value;
    unsigned effects;
    bool any_value;
    int64_t for_us; /* TIME_NEVER without tolerationSeconds. */
};
typedef LIST(struct toleration) toleration_list;

taint_list taints_read(struct read_context *in, const struct doc *list);
toleration_list tolerations_read(struct read_context *in, const struct doc *list);

/* Equal for lists that tolerate the same taints, for whatever time. */
uint64_t tolerations_hash(uint64_t seed, toleration_list tolerations);

/* The first toleration that matches, or NULL. */
const struct toleration *toleration_for(toleration_list tolerations, const struct taint *taint);

/* How many of the taints with one of `effects` are not tolerated. */
int taints_untolerated(taint_list taints, unsigned effects, toleration_list tolerations);
