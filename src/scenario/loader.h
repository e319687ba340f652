/* Turns settings into scenarios. Files that several scenarios name are read once. */
#pragma once

#include "text/doc.h"
#include "world/scenario.h"

struct loader;

struct loader *loader_create(void);
void loader_destroy(struct loader *loader);

/* Makes the loader keep what is needed to write its scenarios out again. Call this before the first is loaded. */
void loader_keep_documents(struct loader *loader);

/* These let the scenarios call extenders, and load a plugin from a shared library. Call them before the first scenario
 * is loaded. Only the command line may ask for either, and never a scenario file. */
void loader_allow_extenders(struct loader *loader);
void loader_load_plugin(struct loader *loader, const struct doc *path, struct error *err);

/* Returns a scenario that lasts as long as the loader, or NULL on an error. Its warnings begin with the `earlier` ones.
 * Loading adds to the catalog that all of the loader's scenarios share, so none of them may be running. */
const struct scenario *loader_load(struct loader *loader, const struct doc *settings, const char *variant,
                                   const struct warnings *earlier, struct error *err);

/* Returns the catalog that the scenarios share. Add to it only while none of them is running. */
struct catalog *loader_catalog(struct loader *loader);
