/* The scenario's `events`: what is done to nodes and workloads, and when. */
#pragma once

#include "modules/events/action.h"

/* The module's keys, and the keys of the map that events_read_nodes reads for any action but an upgrade. */
extern const struct key events_keys[], node_action_keys[];

/* Reads the scenario's `events`, in the order of time, and tells the scenario how long they last. */
action_list events_read(const struct module_loading *loading);

/* Reads which nodes an action is for, and how many of them, into `action`. */
void events_read_nodes(const struct module_loading *loading, const struct doc *doc, struct action *action);

/* Carries out one more action at its time. The action must last as long as the world. Call this from a `start` hook. */
void events_schedule(struct world *world, const struct action *action);
