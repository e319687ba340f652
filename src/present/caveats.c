/* The sentences that qualify a verdict. */
#include "present/caveats.h"

#include <math.h>

#include "present/humanize.h"
#include "present/refusals.h"

enum { VARIANTS_NAMED = 4 };

void caveats_write_leading(struct report *report, const struct experiment *experiment)
{
    size_t named = 0;
    FOR_EACH (variant, experiment->variants)
        if (variant_lacks_policy(variant) && named++ < VARIANTS_NAMED)
            report_add(report, BLOCK_VERDICT,
                       "%s gets no verdict: an extender never answered, and %s of %s failed. Its figures are not "
                       "those of its policy. The warnings give the first failure.",
                       variant->name, humanize_number(variant_mean(variant, METRIC_EXTENDER_CALLS_FAILED)).text,
                       humanize_count(variant_mean(variant, METRIC_EXTENDER_CALLS), "call").text);
}

void caveats_write_trailing(struct report *report, const struct experiment *experiment,
                            const struct stored_variant *only)
{
    double unplaceable = INFINITY, unserved = INFINITY;
    size_t named = 0;
    const struct stored_variant *most_refused = only ? only : experiment->variants.items;
    FOR_EACH (variant, experiment->variants) {
        if (only && variant != only)
            continue;
        double failed_calls = variant_mean(variant, METRIC_EXTENDER_CALLS_FAILED);
        if (failed_calls > 0 && !variant_lacks_policy(variant) && named++ < VARIANTS_NAMED)
            report_add(report, BLOCK_VERDICT,
                       "With %s, %s of %s to extenders failed, so its figures are only in part those of its policy.",
                       variant->name, humanize_number(failed_calls).text,
                       humanize_count(variant_mean(variant, METRIC_EXTENDER_CALLS), "call").text);
        unplaceable = MIN(unplaceable, fmax(variant_mean(variant, METRIC_PODS_UNPLACEABLE), 0));
        double refused = fmax(variant_mean(variant, METRIC_PODS_REFUSED), 0);
        /* A capacity answer is not to blame for a pod that only another probe's larger nodes could hold. */
        double own = only ? fmax(variant_mean(variant, METRIC_PODS_UNSERVED), 0) : variant_unserved(variant) - refused;
        unserved = MIN(unserved, round(1e6 * own) / 1e6);
        most_refused = refused > variant_mean(most_refused, METRIC_PODS_REFUSED) ? variant : most_refused;
    }
    refusals_write(report, variant_most_refused(most_refused),
                   only || experiment->variants.count == 1 ? "" : FORMAT("With %s, ", most_refused->name));
    if (experiment->is_fill)
        return;
    if (unserved > 0)
        report_add(report, BLOCK_VERDICT, "%s%s left unserved: never placed, or never run again.",
                   only || experiment->variants.count == 1 ? "" : "Even at best, ",
                   FORMAT("%s %s", humanize_count(unserved, "pod").text, unserved == 1 ? "is" : "are"));
    if (unplaceable > 0)
        report_add(
            report, BLOCK_VERDICT, "%s that no policy could place %s left out of the waits. The warnings name %s.",
            humanize_count(unplaceable, "pod").text, unplaceable == 1 ? "is" : "are", unplaceable == 1 ? "it" : "them");
}

void caveats_explain_marks(struct report *report, const struct experiment *experiment)
{
    bool has_mark = false;
    FOR_EACH (variant, experiment->variants)
        has_mark |= variant_is_lower_bound(variant, METRIC_WAIT_MEAN) ||
                    variant_is_lower_bound(variant, METRIC_RECOVERY_MAX) ||
                    variant_is_lower_bound(variant, METRIC_MAKESPAN);
    if (has_mark && !experiment->is_fill && largest_mean(experiment, METRIC_WINDOW) > 0)
        report_add(report, BLOCK_REMARK,
                   "≥ marks a lower bound: what was still waiting at the end is counted only until the window's end. "
                   "Mean completion times and slowdowns cover only what completed.");
}
