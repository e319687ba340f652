/* The modules that are built in, and the loading of their settings. The list itself is in module_list.h. */
#pragma once

#include "modules/module.h"

/* NULL-terminated. */
extern const struct module *const all_modules[];

/* Includes the keys of every module. */
extern const struct key module_keys[];

#define FOR_EACH_MODULE(item) for (const struct module *const *item = all_modules; *item; item++)

/* Tells the catalog's readers which kinds of object the modules read. */
void modules_register_kinds(struct catalog *catalog);

/* Adds the names of the pools whose nodes a module provisions. */
void modules_claim_pools(const struct module_loading *loading, symbol_array *names);
/* Returns the scenario's keys, with those that the modules take from the cluster's objects. */
const struct doc *modules_add_settings(struct read_context *in, const struct objects *objects,
                                       const struct doc *settings);

/* The steps in which a scenario's modules are loaded, in this order. Each does nothing after an error. The first reads
 * the modules' keys, and the last leaves in the scenario only those modules that run. */
void modules_read_cluster(const struct module_loading *loading);
void modules_read_events(const struct module_loading *loading);
void modules_configure(const struct module_loading *loading);
