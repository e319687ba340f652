/* Turns settings into scenarios. Files that several scenarios name are read once. */
#pragma once

#include "text/doc.h"
#include "world/scenario.h"

struct loader;

struct loader *loader_create(void);
void loader_destroy(struct loader *loader);

/* For scenarios that are to be written out again. Call this before the first is loaded. */
void loader_keep_documents(struct loader *loader);

/* Likewise. Only the command line may ask for these two, never a scenario. */
void loader_allow_extenders(struct loader *loader);
void loader_load_plugin(struct loader *loader, const struct doc *path, struct error *err);

/* The scenario lasts as long as the loader, and its notices begin with the `earlier` ones. NULL on an error. Loading
 * adds to the catalog that all of the loader's scenarios share, so none of them may be running. */
const struct scenario *loader_load(struct loader *loader, const struct doc *settings, const char *variant,
                                   const struct warnings *earlier, struct error *err);

/* Whatever is added to it must be added while none of the scenarios is running. */
struct catalog *loader_catalog(struct loader *loader);
