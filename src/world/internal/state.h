/* The inside of a world. Only the files of src/world may include this folder, as scripts/check_includes.py checks. */
#pragma once

#include "world/event_queue.h"
#include "world/internal/attachments.h"
#include "world/internal/feed.h"
#include "world/internal/images.h"
#include "world/internal/quotas.h"
#include "world/internal/wait_reasons.h"
#include "world/world.h"

/* The jobs that have arrived in this instant, by what their pods have in common. */
struct jobs {
    int64_t instant_us;
    uint64_t latest_origin, latest, count;
    struct map earlier;
};

struct running_module {
    const struct module *module;
    const void *settings;
    void *state;
};

/* A pod that waits for the kubelet of the node that it names. */
struct rejected_pod {
    struct pod_instance *instance;
    uint64_t node_version; /* The node's version at the last rejection, plus 1; or 0. */
};

struct world {
    const struct scenario *scenario;
    uint64_t seed;
    int64_t now_us;
    bool has_stepped, is_finished;
    bool is_scheduling;     /* The instant's timers have fired. */
    bool gives_one_attempt; /* Each pod gets one attempt, in which it may not preempt, and is a job of its own. */
    struct cluster *cluster;
    struct scheduler *scheduler;
    struct scheduling *scheduling; /* NULL if one scheduler works alone, and takes no time. */
    struct resources locked;
    struct jobs jobs;
    struct event_queue event_queue;
    struct trace_feed *feed;
    const struct trace_event *next_event;
    VEC(struct observer) observers;
    VEC(struct running_module) modules;
    VEC(struct running_module) pod_watchers; /* The modules that have `pod_changed`, in the order of calling. */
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
    struct pod_instance *free_instances;
    uint64_t pods_created, pods_gone, submissions;

    struct map by_name, milestones;
    VEC(struct early_deletion) early_deletions;
    struct gangs gangs;
    struct quotas quotas;
    VEC(struct refusal) refusals;
    struct map refusal_numbers; /* From a workload to its index in `refusals`. */
    struct wait_reasons wait_reasons;
    struct usage usage;
    struct attachments attachments;
    struct images images;
    VEC(struct rejected_pod) rejected_pods;
    struct timer kubelet_retry;

    struct progress progress;
    instance_array looping; /* The pods that are kept from the scheduler until there is progress. */
    bool has_warned_of_loop;
};

static inline struct node *present_node(const struct world *world, symbol name)
{
    struct node *node = cluster_find_node(world->cluster, name);
    return node && node->present ? node : NULL;
}

/* Returns NULL if the namespace has no quota and no LimitRange. */
static inline struct namespace_account *account_of(const struct world *world, symbol namespace)
{
    return map_get(&world->quotas.by_namespace, (uintptr_t) namespace);
}

/* admission.c: these return the API server's message, or NULL. Without `in_full`, it has no amounts that vary. */
/* Why the pod is refused however little its namespace uses. */
const char *admission_lasting_refusal(const struct world *world, const struct pod *pod, bool in_full);
/* Why the quotas have no room for the pod and its new claims now. */
const char *admission_excess(const struct world *world, const struct pod *pod, bool in_full);
const char *admission_refusal_of_resize(const struct world *world, const struct pod *pod, const struct pod *resized);
/* Call this just before the pod's own claims are created. */
void admission_count_new_claims(struct world *world, const struct pod *pod);

/* refusals.c */
/* Notes that one pod, or a resize of it, is refused for good. The pod's name need not last. */
void refusals_note_pod(struct world *world, struct pod pod, const char *reason);
void refusals_log(struct world *world);

/* step.c: lets the scheduler work until no pod is ready. */
void run_scheduler(struct world *world);

/* bounds.c: each of these sets the world's error once a limit is passed. */
void bounds_admit_pod(struct world *world, struct pod *pod);
void bounds_release_pod(struct world *world, const struct pod *pod);
void bounds_count_node(struct world *world, const struct node_spec *spec, int sign);
bool bounds_allow_time(struct world *world, int64_t time_us);

/* observers.c: these call the observers, and then the modules. */
void notify_changing(struct world *world);
void notify_prefetch(struct world *world, const struct node *node);
void notify_pod(struct world *world, struct pod_instance *instance, enum pod_event event);
void notify_machine(struct world *world, const struct machine *machine);
void notify_gang(struct world *world, const struct gang_run *run);
void notify_scheduler_work(void *world, const struct scheduler_work *work);

/* arrivals.c */
/* Adds the nodes and pods of time zero. */
void populate(struct world *world);
void add_listed_pod(struct world *world, const struct listed_pod *listed, int64_t latest_start_s);
void instance_arrive(struct world *world, const struct trace_event *event);
void machine_add_static_pods(struct world *world, const struct machine *machine);

/* pod_update.c */
void apply_traced_update(struct world *world, const struct trace_event *event);

/* jobs.c */
uint64_t jobs_assign(struct world *world, const struct pod_instance *instance);

/* pods.c */
struct pod_instance *instance_create(struct world *world, const struct pod_spec *spec, const char *name);
/* Hands a pod to the scheduler, or to the kubelet if it names its node. */
void instance_hand_over(struct world *world, struct pod_instance *instance, struct node *nominated);
/* Hands over a pod that has been admitted, unless it is in an endless loop. */
void instance_offer(struct world *world, struct pod_instance *instance, struct node *nominated);
void instance_submit_at(struct world *world, struct pod_instance *instance, int64_t time_us);
void instance_end_at(struct world *world, struct pod_instance *instance, int64_t time_us);
/* Puts a new pod on a node without asking the scheduler. */
void instance_place(struct world *world, struct pod_instance *instance, struct node *node);
void instance_terminate(struct world *world, struct pod_instance *instance, enum outcome outcome, int64_t grace_us);
/* Begins the next instance of a terminating pod, if that need not wait until this one is gone. */
void instance_pass_on(struct world *world, struct pod_instance *instance);
void instance_leave_node(struct world *world, struct pod_instance *instance);
void instance_end(struct world *world, struct pod_instance *instance, enum outcome outcome);
void instances_close(struct world *world);
void instances_free(struct world *world);

/* kubelet.c */
void instance_start(struct world *world, struct pod_instance *instance, struct node *node, int64_t startup_us);
/* Returns the pod's duration, lengthened by the distance from its node to its input. */
int64_t instance_run_time_us(const struct world *world, const struct pod_instance *instance);
/* TIME_NEVER only cancels the completion. */
void instance_complete_at(struct world *world, struct pod_instance *instance, int64_t time_us);
/* Call this after a running pod has been given an earlier activeDeadlineSeconds. */
void instance_shorten_deadline(struct world *world, struct pod_instance *instance);
/* Starts the containers of a bound pod whose node is back, or whose disks have been attached. */
void instance_boot_again(struct world *world, struct pod_instance *instance);
/* Ends a pod that the kubelet has failed. Only a controller replaces such a pod. */
void instance_fail(struct world *world, struct pod_instance *instance);
void instance_halt(struct world *world, struct pod_instance *instance);
void instance_mark_unready(struct world *world, struct pod_instance *instance);
void instance_resume(struct world *world, struct pod_instance *instance);
void instance_lose(struct world *world, struct pod_instance *instance);
/* Takes the pod off a node that is being removed. Returns when the garbage collector will delete it. */
int64_t instance_orphan(struct world *world, struct pod_instance *instance);

/* kubelet_admission.c */
/* Binds a pod to the node that it names, as soon as the kubelet there admits it. */
void kubelet_submit(struct world *world, struct pod_instance *instance);
void kubelet_withdraw(struct world *world, const struct pod_instance *instance);
/* What would now become of a pod that names its node. */
struct explanation *kubelet_explain(const struct world *world, const struct pod *pod);
/* While there are `rejected_pods`, call this after each change to a pod or a node. */
void kubelet_plan_retry(struct world *world);

/* loops.c */
/* Keeps the pod from the scheduler if it is in an endless loop of disruptions. Returns whether it does. */
bool loops_hold(struct world *world, struct pod_instance *instance);
void loops_forget(struct world *world, const struct pod_instance *instance);

/* names.c */
void names_add(struct world *world, struct pod_instance *instance, const char *after);
void names_pass_on(struct world *world, const struct pod_instance *instance, struct pod_instance *successor);
void names_remove(struct world *world, struct pod_instance *instance);
/* Returns a pod of this name that is not being deleted already, or NULL. */
struct pod_instance *names_find(const struct world *world, symbol namespace, const char *name);
void names_delete(struct world *world, symbol namespace, const char *name);
void names_delete_newcomers(struct world *world);
void names_free(struct world *world);

/* machines.c */
struct machine *machine_join(struct world *world, const struct node_spec *spec);
/* Adds the node to the scheduler's view, and tells nobody. */
struct machine *machine_prepare(struct world *world, const struct node_spec *spec);
void machine_update(struct world *world, struct machine *machine, const struct node_spec *spec);

/* provisioning.c: these keep the pools' sizes. */
void machine_count_in(struct world *world, struct machine *machine);
void machine_count_out(struct world *world, const struct machine *machine);

/* gangs.c */
/* Before the pod is submitted. A `spec` of NULL stands for the PodGroup that the pod itself names. */
void gangs_enrol(struct world *world, struct pod_instance *instance, const struct gang_spec *spec, uint32_t copy);
/* Returns NULL unless the gang has pods in the world. */
const struct gang_run *gangs_find(const struct world *world, symbol namespace, const char *name, uint32_t copy);
/* The API server has accepted this instance of the pod. */
void gangs_admit(struct pod_instance *instance);
void gangs_note(struct world *world, struct pod_instance *instance, enum pod_event event);
/* A gang lasts as long as any of its pods' instances is retained. */
void gangs_retain(struct pod_instance *instance);
void gangs_release(struct world *world, struct pod_instance *instance);
void gangs_count_assumed(struct world *world);
/* At the end: warns of the gangs that hold resources in vain. Returns how many are in a deadlock. */
size_t gangs_find_deadlock(struct world *world);
void gangs_close(struct world *world);
void gangs_free(struct gangs *gangs);

/* usage.c */
void usage_init(struct world *world);
void usage_free(struct usage *usage);
/* The pod has just come up or gone down, or is being updated. */
void usage_note_pod(struct world *world, struct pod_instance *instance);
void usage_note_node(struct world *world, const struct node *node);
/* Returns when usage next has to be worked out, given the world's next event; or TIME_NEVER. */
int64_t usage_plan(struct world *world, int64_t next_event_us);
/* Call this after an instant's events. */
void usage_tick(struct world *world);

/* invariants.c */
void world_check_binding(const struct proposal *proposal);
void world_check(struct world *world);
