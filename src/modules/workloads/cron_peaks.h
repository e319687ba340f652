/* With the key `cronJobPeaks`, CronJobs do not follow their schedules. They start the Jobs of one peak after another,
 * and the Jobs of the last peak stay. */
#pragma once

#include "modules/module.h"

struct cron_peak_player {
    struct timer timer;
    size_t next;           /* The index of the peak that comes next. */
    size_t waiting_before; /* How many pods waited before the present peak. */
    bool has_begun;
};

/* Reads the key into the scenario, whose controllers must be there. */
void cron_peaks_read(struct read_context *in, const struct doc *setting, struct scenario *scenario);

void cron_peaks_start(struct cron_peak_player *player, struct world *world);

/* Tells the player that a pod has changed, so that the present peak may now be held. */
void cron_peaks_note_change(struct cron_peak_player *player, struct world *world);
