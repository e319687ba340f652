/* Each namespace's account: how much of each limit of its quotas is used, and the bounds of its LimitRanges. */
#pragma once

#include "model/tenancy.h"
#include "world/admission.h"
#include "world/pod_instance.h"

/* One limit of one quota. */
struct account_line {
    const struct resource_quota *quota;
    const struct quota_limit *limit;
    int64_t used;
    int64_t awaited;  /* While the input's pods are added: what those that exist already have yet to be charged. */
    int64_t asked;    /* What the request that is being judged would add. */
    int64_t min_held; /* No held pod needs less than this. */
};

struct namespace_account {
    symbol namespace;
    VEC(struct account_line) lines; /* A quota's lines are next to each other. */
    limit_bounds bounds;
    struct map refused_claims;       /* From the name of a manifest's claim to the reason why it does not exist. */
    struct queued_pod *first, *last; /* The held pods, oldest first. */
    struct quota_waiter *first_waiter, *last_waiter;
    struct timer retry, resync;
};

/* How many objects of one sort the run has added. */
struct counted_objects {
    struct quota_object object;
    int64_t count;
};

/* All zero is empty. */
struct quotas {
    VEC(struct namespace_account *) accounts;
    struct map by_namespace;
    VEC(struct counted_objects) objects;
    struct map object_numbers;
};

/* Opens the accounts of the scenario's quotas and LimitRanges. */
void accounts_init(struct world *world);
/* Replaces the bounds of all LimitRanges. */
void accounts_set_bounds(struct world *world, const limit_bounds *bounds);
/* Call this once the input's pods are all in the world. */
void accounts_end_populating(struct world *world);
void accounts_free(struct quotas *quotas);

struct namespace_account *account_open(struct world *world, symbol namespace);
/* Adds, replaces or deletes a quota, and counts what its new limits cover. Live pods count only if they are charged. */
void account_change_quota(struct world *world, struct namespace_account *account, const struct resource_quota *quota,
                          bool is_deleted);

int64_t line_pod_usage(const struct world *world, const struct account_line *line, const struct pod *pod);
int64_t line_object_usage(const struct world *world, const struct account_line *line,
                          const struct quota_object *object);
/* Adds the object to the account and remembers it, for quotas that come later. `account` may be NULL. */
void account_count_objects(struct world *world, struct namespace_account *account, struct quota_object object,
                           int64_t change);

static inline bool line_is_exceeded(const struct account_line *line, int64_t amount)
{
    return amount > 0 && amount > line->limit->hard - line->used - line->awaited;
}

/* Returns the API server's message if some line has no room for its `asked`, or else NULL. Without `in_full`, the
 * message has no amounts, and so stays the same while a pod waits. */
const char *account_excess(const struct world *world, const struct namespace_account *account, bool in_full);
