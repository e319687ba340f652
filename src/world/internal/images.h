/* The images that nodes gain by running pods. */
#pragma once

#include "world/world.h"

struct images {
    struct map sizes;             /* From a name to a struct image. While it is empty, nothing else here is used. */
    VEC(struct image_pull) pulls; /* In the order in which they are reported. */
    size_t reported;              /* How many of them have been. */
};

/* Learns the sizes of the images that any node of the input lists. */
void images_init(struct world *world);
void images_free(struct images *images);

/* The pod's containers have started, so its node has their images. */
void images_note_start(struct world *world, const struct pod_instance *instance);

/* Shows the scheduler the images that kubelets have reported by now. Call this at the start of an instant. */
void images_report(struct world *world);
