/* Finds the dumped pods that have outgrown their nodes. */
#pragma once

#include "modules/module.h"

/* Marks enough of the grown pods on each overfull node as displaced, so that the scheduler places them again. */
void displace_grown_pods(struct arena *arena, struct scenario *scenario);
