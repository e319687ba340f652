/* The inside of a world, for the files that make it up and for the controllers. */
#pragma once

#include "world/feed.h"
#include "world/quotas.h"
#include "world/wait_reasons.h"
#include "world/world.h"

typedef VEC(struct pod_instance *) instance_array;

/* With the nodes that are booting or down. */
struct pool_size {
    size_t nodes, ordered;
    size_t *by_zone;
};

struct lost_zone {
    symbol name;
    int64_t until_us;
};

/* The copies of a node get copies of these. */
struct static_pod {
    const struct listed_pod *listed;
    const struct static_pod *next;
};

/* The jobs that have arrived in this instant, by what their pods have in common. */
struct jobs {
    int64_t instant_us;
    uint64_t latest_origin, latest, count;
    struct map earlier;
};

struct world {
    const struct scenario *scenario;
    uint64_t seed;
    int64_t now_us;
    bool started, is_closed;
    bool is_scheduling;     /* The instant's timers have rung. */
    bool gives_one_attempt; /* To each pod, in which it may not preempt, and stands for itself alone. */
    struct cluster *cluster;
    struct scheduler *scheduler;
    struct scheduling *scheduling; /* NULL if the scheduler works alone, and takes no time. */
    struct resources locked;
    struct jobs jobs;
    struct event_queue event_queue;
    struct feed *feed;
    const struct trace_event *next_event;
    VEC(struct observer) observers;
    struct explain_target target;
    struct warnings warnings;
    struct error error;
    struct {
        int64_t asked[RESOURCE_LIMIT];
        __int128_t offered[RESOURCE_LIMIT];
    } bounds;
    struct arena arena;

    VEC(struct machine *) machines; /* By node id. */
    size_t failed_machines, paid_machines;
    VEC(struct pool_size) pool_sizes;
    VEC(struct lost_zone) lost_zones;
    struct map static_pods; /* By the name of their node. */
    VEC(struct logged_event) event_log;

    instance_array instances; /* All that were ever allocated. */
    struct pod_instance *spare;
    uint64_t pods_created, pods_gone, submissions;

    struct map by_name, milestones;
    VEC(struct early_deletion) early_deletions;
    struct gangs gangs;
    struct quotas quotas;
    struct wait_reasons wait_reasons;
    struct usage usage;

    uint64_t progress; /* Counts the events that could end a loop of preemptions. */
    instance_array looping;
};

/* world.c. Lets the scheduler work until no pod is ready. */
void world_schedule(struct world *world);
/* Whether a pod that has not been judged yet will be, though nothing else happens. */
bool world_will_judge(const struct world *world, const struct queued_pod *queued);

/* bounds.c. Each sets the world's error once a limit is passed. */
void bounds_admit_pod(struct world *world, struct pod *pod);
void bounds_release_pod(struct world *world, const struct pod *pod);
void bounds_count_node(struct world *world, const struct node_spec *spec, int sign);
bool bounds_allow_time(struct world *world, int64_t time_us);

/* observers.c */
void world_changing(struct world *world);
void world_expect(struct world *world, const struct node *node);
void world_tell(struct world *world, struct pod_instance *instance, enum pod_event event);
void world_tell_machine(struct world *world, const struct machine *machine);
void world_tell_gang(struct world *world, const struct gang_run *run);
void world_tell_replicas(struct world *world, symbol service, int64_t change);
void world_tell_scheduler_work(void *world, const struct scheduler_work *work);

static inline struct node *world_present_node(const struct world *world, symbol name)
{
    struct node *node = cluster_find_node(world->cluster, name);
    return node && node->present ? node : NULL;
}

/* arrivals.c */
void instance_arrive(struct world *world, const struct trace_event *event);
void machine_add_static_pods(struct world *world, const struct machine *machine);

/* jobs.c */
uint64_t jobs_assign(struct world *world, const struct pod_instance *instance);
bool instance_is_service(const struct pod_instance *instance);

/* lives.c */
struct pod_instance *world_create_pod(struct world *world, const struct pod_spec *spec, const char *name);
void world_submit_pod(struct world *world, struct pod_instance *instance, struct node *nominated);
/* Hands a life that has begun to the scheduler. */
void instance_offer(struct world *world, struct pod_instance *instance, struct node *nominated);
void instance_submit_at(struct world *world, struct pod_instance *instance, int64_t time_us);
void instance_end_at(struct world *world, struct pod_instance *instance, int64_t time_us);
void instance_place(struct world *world, struct pod_instance *instance, struct node *node);
void world_terminate_pod(struct world *world, struct pod_instance *instance, enum outcome outcome, int64_t grace_us);
/* Begins the next life of a terminating pod, if that need not wait until this one is gone. */
void instance_pass_on(struct world *world, struct pod_instance *instance);
/* With its grace period if it is placed, and else at once. */
void world_remove_pod(struct world *world, struct pod_instance *instance, enum outcome outcome);
/* For good, whatever was to become of it. */
void world_delete_pod(struct world *world, struct pod_instance *instance);
void instance_leave_node(struct world *world, struct pod_instance *instance);
void instance_end(struct world *world, struct pod_instance *instance, enum outcome outcome);
void instances_close(struct world *world);
void instances_free(struct world *world);

/* kubelet.c */
void instance_start(struct world *world, struct pod_instance *instance, struct node *node, int64_t startup_us);
/* Its duration, drawn out by the distance from its node to its input. */
int64_t instance_run_time_us(const struct world *world, const struct pod_instance *instance);
/* TIME_NEVER only cancels. */
void instance_complete_at(struct world *world, struct pod_instance *instance, int64_t time_us);
void instance_halt(struct world *world, struct pod_instance *instance);
void instance_mark_unready(struct world *world, struct pod_instance *instance);
void instance_resume(struct world *world, struct pod_instance *instance);
void instance_lose(struct world *world, struct pod_instance *instance);
/* Takes it off a node that is being removed. Returns when it will be gone. */
int64_t instance_orphan(struct world *world, struct pod_instance *instance);

/* loops.c */
void loops_note_disruption(struct world *world, struct pod_instance *victim);
bool loops_hold(struct world *world, struct pod_instance *instance);
void loops_forget(struct world *world, const struct pod_instance *instance);
void loops_note_progress(struct world *world);

/* names.c */
void names_add(struct world *world, struct pod_instance *instance, const char *after);
void names_pass_on(struct world *world, const struct pod_instance *instance, struct pod_instance *successor);
void names_remove(struct world *world, struct pod_instance *instance);
void names_delete(struct world *world, symbol namespace, const char *name);
void names_delete_newcomers(struct world *world);
void names_free(struct world *world);

/* machines.c */
struct machine *machine_join(struct world *world, const struct node_spec *spec);
/* Adds the node to the view, and tells nobody. */
struct machine *machine_prepare(struct world *world, const struct node_spec *spec);
/* Of failures or cordons that overlap, the one that ends last counts. */
void machine_fail(struct world *world, struct machine *machine, int64_t until_us);
void machine_cordon(struct world *world, struct machine *machine, int64_t until_us, bool drains);
void machine_recover(struct world *world, struct machine *machine);
void machine_uncordon(struct world *world, struct machine *machine);
void machine_remove(struct world *world, struct machine *machine);
/* Only the scheduler hears of it. */
void machine_set_taint(struct world *world, const struct machine *machine, symbol key, unsigned effects);
/* The node controller's verdict on a failed machine: its pods are not Ready, and it gets these taints. */
void machine_set_unreachable(struct world *world, struct machine *machine, unsigned effects);
/* The pods that are bound to it. The caller frees the array. */
instance_array machine_instances(const struct machine *machine);
void machine_apply(struct world *world, const struct trace_event *event);

/* provisioning.c */
struct pool_size world_pool_size(struct world *world, const struct pool *pool);
void machine_count_in(struct world *world, struct machine *machine);
void machine_count_out(struct world *world, const struct machine *machine);
/* No node joins in the zone until then. The present time ends that. */
void world_lose_zone(struct world *world, symbol zone, int64_t until_us);
bool world_zone_is_lost(const struct world *world, symbol zone);
/* A symbol that the input may never have used. */
symbol world_intern(const struct world *world, const char *text);
const struct node_spec *world_copy_node(struct world *world, const struct node_spec *like, symbol name);
/* A new node, whose name is the stem and a suffix. */
struct machine *machine_join_copy(struct world *world, const struct node_spec *like, const char *stem);
/* A new node, which joins when it has booted. */
struct machine *machine_order(struct world *world, const struct pool *pool, const struct node_spec *like);
/* Removes a machine that has a pool, and orders another like it. */
void machine_replace(struct world *world, struct machine *machine);
/* Fills in the time, and copies the detail. */
void world_log(struct world *world, struct logged_event logged_event);

/* invariants.c */
void world_check_binding(const struct proposal *proposal);
void world_check(struct world *world);
