/* The inside of a world, for the files that make it up. */
#pragma once

#include "world/feed.h"
#include "world/world.h"

typedef VEC(struct life *) life_array;

struct world {
    const struct scenario *scenario;
    uint64_t seed;
    int64_t now_us;
    bool started;
    struct cluster *cluster;
    struct scheduler *scheduler;
    struct agenda agenda;
    struct feed *feed;
    const struct trace_event *next_event;
    VEC(struct observer) observers;
    struct watch watch;
    struct notices notices;
    struct arena arena;

    VEC(struct machine *) machines; /* By node id. */

    life_array lives; /* All that were ever allocated. */
    struct life *spare;
    uint64_t pods_created, pods_gone, submissions;

    struct map by_name, milestones;
    VEC(struct early_deletion) early_deletions;

    uint64_t progress; /* Counts the events that could end a loop of preemptions. */
    life_array looping;
};

/* observers.c */
void world_changing(struct world *world);
void world_expect(struct world *world, const struct node *node);
void world_tell(struct world *world, const struct life *life, enum news news);

/* lives.c */
struct life *life_create(struct world *world, const struct pod_spec *spec, const char *name);
void life_submit(struct world *world, struct life *life, struct node *nominated);
void life_submit_at(struct world *world, struct life *life, int64_t time_us);
void life_end_at(struct world *world, struct life *life, int64_t time_us);
void life_place(struct world *world, struct life *life, struct node *node);
void life_start(struct world *world, struct life *life, struct node *node);
void life_terminate(struct world *world, struct life *life, enum outcome outcome, int64_t grace_us);
void life_delete(struct world *world, struct life *life);
void life_end(struct world *world, struct life *life, enum outcome outcome);
void lives_close(struct world *world);
void lives_free(struct world *world);

/* loops.c */
void loops_note_preemption(struct world *world, struct life *victim);
bool loops_hold(struct world *world, struct life *life);
void loops_forget(struct world *world, const struct life *life);
void loops_note_progress(struct world *world);

/* names.c */
void names_add(struct world *world, struct life *life, const char *after);
void names_remove(struct world *world, struct life *life);
void names_delete(struct world *world, symbol namespace, const char *name);
void names_delete_newcomers(struct world *world);
void names_free(struct world *world);

/* machines.c */
struct machine *machine_join(struct world *world, const struct node_spec *spec);
void machine_apply(struct world *world, const struct trace_event *event);

/* invariants.c */
void world_check_binding(const struct proposal *proposal);
void world_check(struct world *world);
