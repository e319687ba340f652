/* A controller's pods, and the counts of them. */
#include "controllers/workloads/workloads.h"

struct member *member_add(struct controller *controller, struct pod_set *set, struct life *life)
{
    struct member *member = controller->workloads->spare;
    if (member)
        controller->workloads->spare = member->next_spare;
    else
        member = arena_new(&controller->world->arena, struct member, 1);
    *member = (struct member){life, controller, set, set->members.count};
    vec_push(&set->members, member);
    life->member = member;
    life->resubmits = life->is_unmanaged = false;
    life->startup_us = controller->spec->startup_us;
    life->service = controller_has_replicas(controller->spec) ? controller->spec->workload : NULL;
    return member;
}

struct member *member_create(struct controller *controller, struct pod_set *set, const char *name)
{
    /* The stride shares no factor with the number of suffixes, so none comes twice. */
    enum { STRIDE = 8868119 };
    struct world *world = controller->world;
    const char *stem = controller->spec->kind == CONTROLLER_DEPLOYMENT ? set->revision->name : controller->name;
    uint64_t number = hash_text(0, stem) / 2 + controller->pods_made++ * STRIDE;
    struct life *life =
        life_create(world, set->revision->spec, name ? name : FORMAT("%s-%s", stem, name_suffix_of(number, 5).text));
    life->applicant.pod.demand = set->revision->demand;
    life->recent_disruptions = controller->recent_disruptions;
    life->progress_seen = controller->progress_seen;
    names_add(world, life, "");
    gangs_enrol(world, life, NULL, 0);
    return member_add(controller, set, life);
}

void member_submit(struct member *member)
{
    life_submit(member->controller->world, member->life, NULL);
}

void member_delete(struct member *member)
{
    life_remove(member->controller->world, member->life, OUTCOME_DELETED);
}

void pod_set_delete_all(struct pod_set *set)
{
    for (size_t i = set->members.count; i--;)
        if (member_is_active(set->members.items[i]))
            member_delete(set->members.items[i]);
}

static void drop(struct member *member)
{
    struct pod_set *set = member->set;
    set->members.items[member->index] = vec_last(&set->members);
    set->members.items[member->index]->index = member->index;
    set->members.count--;
    member->next_spare = member->controller->workloads->spare;
    member->controller->workloads->spare = member;
}

static void set_available(struct member *member, bool is_available)
{
    member->set->counts.available += is_available - member->is_available;
    member->controller->counts.available += is_available - member->is_available;
    member->is_available = is_available;
}

static void on_maturity(struct world *world, struct alarm *alarm)
{
    struct member *member = ALARM_OWNER(alarm, struct member, maturity);
    set_available(member, true);
    controller_wake(member->controller, world->now_us);
}

static void note_readiness(struct member *member, bool is_ready)
{
    struct world *world = member->controller->world;
    int64_t delay_us =
        member->life->was_found_placed && !world->now_us ? 0 : member->controller->spec->rollout.min_ready_us;
    member->ready_since_us = world->now_us;
    set_available(member, is_ready && !delay_us);
    agenda_set(&world->agenda, &member->maturity,
               is_ready && delay_us ? time_after(world->now_us, delay_us) : TIME_NEVER, EVENT_NODE_CHANGE, on_maturity);
}

static void remember_disruptions(struct controller *controller, const struct life *life)
{
    if (life->progress_seen != controller->world->progress)
        return;
    controller->recent_disruptions =
        MAX(life->recent_disruptions,
            controller->progress_seen == life->progress_seen ? controller->recent_disruptions : 0);
    controller->progress_seen = life->progress_seen;
}

void workloads_note_pod(struct member *member, enum news news)
{
    struct controller *controller = member->controller;
    const struct life *life = member->life;
    struct pod_counts *both[] = {&controller->counts, &member->set->counts};
    for (size_t i = 0; i < COUNT_OF(both); i++) {
        both[i]->existing += life_gained(life, VITAL_EXISTS);
        both[i]->active += life_gained(life, VITAL_ACTIVE);
    }
    if (life_gained(life, VITAL_READY))
        note_readiness(member, life->vitals & VITAL_READY);
    if (life_gained(life, VITAL_ACTIVE) < 0)
        remember_disruptions(controller, life);
    if (controller->type->pod_changed)
        controller->type->pod_changed(controller, member);
    if (news != NEWS_SUBMITTED)
        controller_wake(controller, time_after(controller->world->now_us, NEXT_LIFE_DELAY_US));
    if (life_gained(life, VITAL_EXISTS) < 0)
        drop(member);
}
