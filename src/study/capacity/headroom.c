/* Raises the load until a requirement fails, then bisects to within 1%. */
#include "study/capacity/headroom.h"

#include <math.h>

#include "study/capacity/autoscaler_limits.h"
#include "study/capacity/losses.h"
#include "study/capacity/raw_demand.h"
#include "text/json_writer.h"
#include "text/number.h"

/* Loads are counted in hundredths of today's. The search gives up at MAX_LOAD, at MAX_PODS, or once the mean demand
 * is MAX_OVERLOAD times the cluster's capacity. */
enum { TODAYS_LOAD = 100, MAX_LOAD = 10000 * TODAYS_LOAD, MAX_PODS = 4000000, MAX_OVERLOAD = 4 };
/* A provisioner may have no limit at all, so the search gives up much sooner. */
enum { MAX_PROVISIONED_LOAD = 10 * TODAYS_LOAD };

double growth_rate_read(const struct doc *flag, struct error *err)
{
    static const double months_in_period[] = {1 / (HOURS_PER_MONTH / 24), 7 / (HOURS_PER_MONTH / 24), 1, 3, 12};
    if (!flag)
        return NAN;
    g_auto(GStrv) parts = g_regex_split_simple("\\s*%\\s*(?:/|per )?\\s*", flag->text, G_REGEX_RAW, 0);
    const char *const *periods = NAMES("day", "week", "month", "quarter", "year");
    double percent = 0;
    for (size_t i = 0; g_strv_length(parts) == 2 && number_parse_real(parts[0], &percent) && percent > 0 && periods[i];
         i++)
        if (strcmp(*parts[1] ? parts[1] : "month", periods[i]) == 0)
            return pow(1 + percent / 100, 1 / months_in_period[i]);
    error_at(err, flag->where, "write a percentage for a day, week, month, quarter or year, such as 5%/month",
             "bad growth '%s'", flag->text);
    return NAN;
}

static const struct trial *trial_at(struct planner *planner, int64_t hundredths)
{
    return planner_trial(planner, (struct sizes){0}, (double)hundredths / TODAYS_LOAD);
}

/* Returns the load at which these requests would fill the cluster. Sets `binding` to the resource that fills first. */
static double filling_load(struct amounts requests, struct amounts capacity, size_t *binding)
{
    double min = INFINITY;
    for (size_t i = 0; i < AMOUNT_KINDS; i++) {
        if (requests.of[i] <= 0 || capacity.of[i] <= 0 || capacity.of[i] / requests.of[i] >= min)
            continue;
        min = capacity.of[i] / requests.of[i];
        *binding = i;
    }
    return min;
}

/* Two loads, of which `low` meets the requirements and `high` does not. 0 means that no such load is known. */
struct bracket {
    int64_t low, high;
};

/* Raises the load until a requirement fails or the search gives up. */
static struct bracket find_bracket(struct planner *planner, double full_at_peak, double full_on_average)
{
    struct bracket bracket = {TODAYS_LOAD};
    int64_t max_load = planner->base->scenario->node_autoscaling.has_provisioner ? MAX_PROVISIONED_LOAD : MAX_LOAD;
    const struct trial *trial = trial_at(planner, TODAYS_LOAD);
    if (!trial->is_met)
        return (struct bracket){0, TODAYS_LOAD};
    for (int64_t next = isfinite(full_at_peak)
                            ? (int64_t)CLAMP(TODAYS_LOAD * full_at_peak, 1.1 * TODAYS_LOAD, 16 * TODAYS_LOAD)
                            : 2 * TODAYS_LOAD;
         !bracket.high && bracket.low < max_load; next = MIN(next + next / 2, max_load)) {
        const struct stored_variant *last = &trial->variant->measured;
        double pods = (variant_mean(last, METRIC_PODS_SUBMITTED) + variant_mean(last, METRIC_PODS_RUNNING_FINAL)) *
                      (double)next / (double)bracket.low;
        if ((pods > MAX_PODS && bracket.low > TODAYS_LOAD) ||
            (double)bracket.low > TODAYS_LOAD * MAX_OVERLOAD * full_on_average)
            break;
        *((trial = trial_at(planner, next))->is_met ? &bracket.low : &bracket.high) = next;
    }
    return bracket;
}

bool headroom_run(struct planner *planner, double monthly_factor, bool *is_met)
{
    planner_begin(planner, "capacity-headroom", 0);
    struct demand_profile profile = demand_profile_beyond(planner->base->scenario, NULL, 0);
    struct amounts capacity = raw_capacity(planner, planner->base->scenario);
    size_t binding = 0;
    double full_at_peak = filling_load(profile.peak, capacity, &binding),
           full_on_average = filling_load(profile.mean, capacity, &binding);
    struct bracket bracket = find_bracket(planner, full_at_peak, full_on_average);
    while (bracket.high - bracket.low > MAX(bracket.low / TODAYS_LOAD, 1) && !planner->has_stopped) {
        int64_t middle = (bracket.low + bracket.high) / 2;
        *(trial_at(planner, middle)->is_met ? &bracket.low : &bracket.high) = middle;
    }
    const struct trial *failing = bracket.high ? trial_at(planner, bracket.high) : NULL;
    double load = (double)bracket.low / TODAYS_LOAD;
    struct json *json =
        planner_begin_answer(planner, "headroom", trial_at(planner, bracket.low ? bracket.low : bracket.high)->variant);
    json_number(json, "load", load);
    json_number(json, "headroom", (double)(bracket.low - TODAYS_LOAD) / TODAYS_LOAD);
    json_number(json, "fails_at_load", failing ? failing->load : NAN);
    if (failing && !planner->has_stopped) {
        const char *diagnosis = failing->unmet && (!bracket.low || failing->unmet->metric == METRIC_PODS_NEVER_PLACED)
                                    ? trial_diagnosis(planner, failing)
                                    : "";
        json_string(json, "fails_first",
                    failing->unmet ? failing->unmet->text : FORMAT("the loss of %s", failing->fatal->name));
        json_string(json, "message",
                    FORMAT("%s.%s%s", trial_failure(planner, failing), *diagnosis ? " " : "", diagnosis));
    }
    size_t limits = autoscaler_limits_put(json, planner->base->scenario, load);
    json_string(json, "first_limit", limits ? "maxReplicas" : failing ? "cluster" : NULL);
    json_number(json, "growth_per_month", monthly_factor - 1);
    json_number(json, "months_left", log(MAX(load, 1)) / log(monthly_factor));
    json_begin_map(json, "upper_bound");
    json_number(json, "load", full_on_average);
    json_number(json, "load_at_peak", full_at_peak);
    json_string(json, "resource", NAMES("cpu", "memory", "gpu", "pods")[binding]);
    json_end_map(json);
    planner_put_trials(planner, json);
    *is_met = bracket.low >= TODAYS_LOAD;
    if (bracket.low && !planner->has_stopped) {
        losses_put_verdict(planner, json, trial_at(planner, bracket.low));
        *is_met &= !losses_are_unknown(trial_at(planner, bracket.low));
    }
    return planner_conclude(planner, json);
}
