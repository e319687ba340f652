/* Turns each loss into a variant with an `outage`, runs it, and reads the affected workloads back from the database. */
#include "study/capacity/losses.h"

#include <math.h>

#include "base/hash.h"
#include "text/json_writer.h"
#include "text/number.h"

size_t zone_count(const struct scenario *scenario)
{
    symbol_array zones = {0};
    node_specs templates = {0};
    scenario_list_templates(scenario, &templates);
    FOR_EACH (node, templates)
        if (*node_spec_zone(scenario->catalog, *node))
            symbols_add(&zones, node_spec_zone(scenario->catalog, *node));
    vec_free(&templates);
    size_t count = zones.count;
    vec_free(&zones);
    return count;
}

void loss_plan_read(const struct doc *kinds, const struct scenario *scenario, struct loss_plan *plan, struct error *err)
{
    DOC_EACH (kind, kinds) {
        int64_t count = 0;
        if (g_strv_contains(NAMES("zone", "zones"), kind->text))
            plan->each_zone = true;
        else if (g_strv_contains(NAMES("node", "nodes"), kind->text))
            plan->each_node = true;
        else if (number_parse_integer(kind->text, &count) && count > 0 && count <= NODE_LIMIT && !plan->worst_nodes)
            plan->worst_nodes = (size_t)count;
        else
            error_at(err, kind->where, "write zone, node, or one number of nodes to lose at once", "bad loss '%s'",
                     kind->text);
        if (plan->each_zone && !zone_count(scenario))
            error_at(err, kind->where, "give the pools zones, or the nodes the label " LABEL_ZONE,
                     "no node has a zone to lose");
    }
    if (scenario->outage_us != TIME_NEVER && !loss_plan_is_empty(plan))
        error_at(err, (struct where){0}, "leave it out, or make it one of the events",
                 "the scenario has an outage of its own");
}

void loss_plan_put(struct json *json, const struct loss_plan *plan)
{
    if (loss_plan_is_empty(plan))
        return;
    json_begin_map(json, "survive");
    json_bool(json, "each_zone", plan->each_zone);
    json_bool(json, "each_node", plan->each_node);
    json_integer(json, "worst_nodes", (int64_t)plan->worst_nodes);
    json_number(json, "recover_within_s", plan->within_us == TIME_NEVER ? NAN : to_seconds(plan->within_us));
    json_end_map(json);
}

struct loss_case {
    const char *name;
    const char *zone, *pool; /* Either may be NULL. */
    size_t largest, skip;    /* Lose this many of the largest nodes, after skipping `skip`. */
};

typedef VEC(struct loss_case) loss_cases;

/* Lists the losses that the plan asks for, given the nodes that this run had. */
static loss_cases list_cases(struct planner *planner, int64_t run_id)
{
    static const char pools_sql[] = "SELECT coalesce(pool, 'default'), count(*), sum(count(*)) OVER (), count(*) OVER "
                                    "() FROM nodes WHERE run_id = ? GROUP BY 1";
    const struct loss_plan *plan = &planner->plan;
    struct arena *arena = &planner->runner->arena;
    struct store *store = planner->runner->run_pool.store;
    loss_cases cases = {0};
    EACH_ROW (row, store, "SELECT DISTINCT zone FROM nodes WHERE run_id = ? AND zone NOT NULL AND ? ORDER BY 1", "ii",
              run_id, (int64_t)plan->each_zone)
        vec_push(&cases, (struct loss_case){arena_format(arena, "zone %s", row_text(row, 0)),
                                            arena_format(arena, "%s", row_text(row, 0))});
    const char *worst =
        plan->worst_nodes == 1 ? "the largest node" : arena_format(arena, "the %zu largest nodes", plan->worst_nodes);
    if (plan->worst_nodes)
        vec_push(&cases, (struct loss_case){worst, .largest = plan->worst_nodes});
    EACH_ROW (row, store, pools_sql, "i", run_id) {
        const char *pool = arena_format(arena, "%s", row_text(row, 0));
        double share = MIN((double)plan->max_single_nodes / row_number(row, 2), 1);
        if (plan->worst_nodes && row_number(row, 3) > 1)
            vec_push(&cases,
                     (struct loss_case){arena_format(arena, "%s of %s", worst, pool), NULL, pool, plan->worst_nodes});
        for (size_t skip = 0; plan->each_node && (double)skip < share * row_number(row, 1) - 1e-9; skip++)
            vec_push(&cases,
                     (struct loss_case){arena_format(arena, "node %zu of %s", skip + 1, pool), NULL, pool, 1, skip});
    }
    return cases;
}

static void put_seconds(struct arena *arena, struct doc *map, const char *key, double seconds)
{
    doc_put(map, key, doc_new_scalar(arena, FORMAT("%.6f", seconds), map->where));
}

/* Returns the trial's settings with the loss added as an outage. The nodes fail just after the pods of the busiest
 * moment are placed. The run continues past the deadline, to show how long workloads stay short of replicas. */
static struct doc *settings_for(struct planner *planner, const struct trial *trial, const struct loss_case *lost)
{
    struct arena *arena = &planner->runner->arena;
    struct doc *settings = doc_copy(arena, trial->variant->settings),
               *outage = doc_ensure(arena, settings, "outage", DOC_MAP),
               *fail = doc_ensure(arena, outage, "fail", DOC_MAP);
    double at_s = trial->variant->measured.runs.items[0].metrics.values[METRIC_BUSIEST] + 0.001;
    bool has_deadline = planner->plan.within_us != TIME_NEVER;
    /* Kubernetes evicts from one node in 10 s, or from one in 100 s in a zone that is mostly down. */
    double nodes = (double)store_execute(planner->runner->run_pool.store, "SELECT count(*) FROM nodes WHERE run_id = ?",
                                         "i", trial->variant->measured.runs.items[0].id);
    double eviction_s = lost->zone ? 10 * nodes : 100 * MIN((double)lost->largest, nodes);
    double within_s = has_deadline ? to_seconds(planner->plan.within_us) : 900 + eviction_s;
    put_seconds(arena, outage, "at", at_s);
    if (has_deadline)
        put_seconds(arena, outage, "recoverWithin", within_s);
    if (scenario_window_end_us(trial->variant->scenario))
        put_seconds(arena, settings, "until", at_s + within_s + MAX(has_deadline ? within_s : 0, 3600));
    doc_remove(settings, "slices");
    if (lost->zone || lost->pool)
        doc_put(fail, lost->zone ? "zone" : "pool",
                doc_new_string(arena, lost->zone ? lost->zone : lost->pool, fail->where));
    if (lost->largest)
        doc_put(fail, "largest", doc_new_scalar(arena, FORMAT("%zu", lost->largest), fail->where));
    if (lost->skip)
        doc_put(fail, "skip", doc_new_scalar(arena, FORMAT("%zu", lost->skip), fail->where));
    return settings;
}

/* Ranks losses by their pods without room first, then by their late pods, then by their stuck pods. */
static double severity_of(const struct loss *loss)
{
    return 1e12 * loss->pods_short_of_resources + 1e6 * loss->pods_late + loss->pods_stuck;
}

/* Fills in the loss from its worst run. The loss of a single node is named after the node that failed in that run.
 * Returns false if there was no node to lose. */
static bool assess(struct planner *planner, struct loss *loss, bool is_single)
{
    struct store *store = planner->runner->run_pool.store;
    bool has_lost_nodes = false;
    FOR_EACH (run, loss->variant->measured.runs) {
        struct loss own = {loss->name, loss->variant, run->id};
        EACH_ROW (row, store,
                  "SELECT total(missing * (cause = 'room')), total(missing * (cause = 'time')), total(missing * (cause "
                  "= 'stuck')) FROM shortfalls WHERE run_id = ?",
                  "i", run->id)
            own = (struct loss){loss->name,         loss->variant,      run->id,
                                row_number(row, 0), row_number(row, 1), row_number(row, 2)};
        if (!loss->worst_run || severity_of(&own) > severity_of(loss))
            *loss = own;
    }
    FOR_EACH (run, loss->variant->measured.runs) {
        EACH_ROW (row, store,
                  "SELECT subject NOT IN (SELECT workload FROM shortfalls WHERE run_id = ?1 AND cause = 'stuck') FROM "
                  "events WHERE run_id = ?1 AND event = 'unknown-volume'",
                  "i", run->id) {
            loss->has_unknown_volumes = true;
            loss->needs_unknown_volumes |= row_number(row, 0) > 0;
        }
    }
    EACH_ROW (row, store, "SELECT detail FROM events WHERE run_id = ? AND event = 'outage' LIMIT 1", "i",
              loss->worst_run) {
        loss->name = is_single ? arena_format(&planner->runner->arena, "node %s", row_text(row, 0)) : loss->name;
        has_lost_nodes = true;
    }
    return has_lost_nodes;
}

void losses_try(struct planner *planner, struct trial *trial, bool may_stop)
{
    static const struct metric_requirement survival = {"workloads_short<=0", METRIC_WORKLOADS_SHORT, true};
    if (loss_plan_is_empty(&planner->plan) || planner->has_stopped)
        return;
    loss_cases cases = list_cases(planner, trial->variant->measured.runs.items[0].id);
    FOR_EACH (lost, cases) {
        struct loss loss = {lost->name, planner_run(planner, FORMAT("%s, without %s", trial->variant->name, lost->name),
                                                    settings_for(planner, trial, lost), NULL,
                                                    (requirement_list){&survival, may_stop})};
        if (loss.variant && assess(planner, &loss, g_str_has_prefix(lost->name, "node ")))
            vec_push(&trial->losses, loss);
        if (!loss.variant || (may_stop && loss.pods_short_of_resources > 0))
            break;
    }
    FOR_EACH (loss, trial->losses)
        if (loss->pods_short_of_resources + loss->pods_late > 0 &&
            (!trial->fatal || severity_of(loss) > severity_of(trial->fatal)))
            trial->fatal = loss;
    vec_free(&cases);
}

static void put_workloads(struct store *store, struct json *json, const char *key, int64_t run_id, bool are_stuck)
{
    json_begin_list(json, key);
    EACH_ROW (row, store,
              "SELECT workload, reason, recovered, replicas, missing, fewest_up, short_s FROM shortfalls WHERE run_id "
              "= ? AND (cause = 'stuck') = ? ORDER BY missing DESC, workload",
              "ii", run_id, (int64_t)are_stuck) {
        json_begin_map(json, NULL);
        json_string(json, "workload", row_text(row, 0));
        json_string(json, "reason", row_text(row, 1));
        json_bool(json, "recovered", row_number(row, 2) > 0);
        for (int column = 3; column < sqlite3_column_count(row); column++)
            json_number(json, sqlite3_column_name(row, column), row_number(row, column));
        json_end_map(json);
    }
    json_end_list(json);
}

static void put_verdict(struct json *json, const char *key, bool may_survive, bool is_unknown)
{
    if (may_survive && is_unknown)
        json_string(json, key, NULL);
    else
        json_bool(json, key, may_survive);
}

/* One of the lists of workloads that an answer draws from the events of its runs. */
struct workload_listing {
    const char *key, *event;
    const char *time_key; /* NULL if the event has no duration. */
};

struct listed_workload {
    const char *workload;
    const struct loss *loss;
    double seconds;
    bool is_endless;
};

static int compare_listed(const void *a, const void *b)
{
    const struct listed_workload *left = a, *right = b;
    return left->is_endless != right->is_endless ? COMPARE(right->is_endless, left->is_endless)
           : left->seconds != right->seconds     ? COMPARE(right->seconds, left->seconds)
                                                 : strcmp(left->workload, right->workload);
}

/* Lists each workload that has the event once, with its worst case over the losses and their seeds. */
static void put_listing(const struct planner *planner, struct json *json, const struct workload_listing *listing,
                        const struct loss *losses, size_t count)
{
    /* Each interval adds the time of its end, and takes away that of its start. */
    static const char sql[] =
        "SELECT subject, total(time_s * (count_before - count_after)), total(detail = 'end of run') "
        "FROM events WHERE run_id = ? AND event = ? GROUP BY subject";
    VEC(struct listed_workload) rows = {0};
    struct map numbers = {0};
    for (const struct loss *loss = losses; loss < losses + count; loss++) {
        FOR_EACH (run, loss->variant->measured.runs) {
            EACH_ROW (row, planner->runner->run_pool.store, sql, "is", run->id, listing->event) {
                struct listed_workload own = {arena_format(&planner->runner->arena, "%s", row_text(row, 0)), loss,
                                              listing->time_key ? row_number(row, 1) : 0, row_number(row, 2) > 0};
                if (listing->time_key && own.seconds <= 0 && !own.is_endless)
                    continue;
                size_t number = map_number(&numbers, hash_text(0, own.workload));
                if (number == rows.count)
                    vec_push(&rows, own);
                else if (compare_listed(&own, &rows.items[number]) < 0)
                    rows.items[number] = own;
            }
        }
    }
    vec_sort(&rows, compare_listed);
    json_begin_list(json, listing->key);
    FOR_EACH (row, rows) {
        json_begin_map(json, NULL);
        json_string(json, "workload", row->workload);
        if (listing->time_key) {
            json_number(json, listing->time_key, round(row->seconds * 1e6) / 1e6);
            json_bool(json, "to_the_end", row->is_endless);
            json_string(json, "loss", row->loss->name);
        }
        json_end_map(json);
    }
    json_end_list(json);
    map_free(&numbers);
    vec_free(&rows);
}

static void put_listings(const struct planner *planner, struct json *json, const struct loss *losses, size_t count)
{
    static const struct workload_listing listings[] = {{"outages", "workload-down", "down_s"},
                                                       {"below_budget", "below-budget", "below_s"},
                                                       {"unknown_volumes", "unknown-volume"},
                                                       {"already_pending", "already-pending"},
                                                       {"already_unready", "already-unready"}};
    for (size_t i = 0; i < G_N_ELEMENTS(listings); i++)
        put_listing(planner, json, &listings[i], losses, count);
}

static void losses_put(const struct planner *planner, struct json *json, const struct trial *trial)
{
    struct store *store = planner->runner->run_pool.store;
    json_begin_list(json, "losses");
    FOR_EACH (loss, trial->losses) {
        json_begin_map(json, NULL);
        json_string(json, "loss", loss->name);
        json_string(json, "variant", loss->variant->name);
        json_integer(json, "run_id", loss->worst_run);
        json_number(json, "at_s", to_seconds(loss->variant->scenario->outage_us));
        json_integer(json, "nodes_lost",
                     store_execute(store, "SELECT count(*) FROM events WHERE run_id = ? AND event = 'outage'", "i",
                                   loss->worst_run));
        put_verdict(json, "survives", severity_of(loss) == 0, loss->has_unknown_volumes);
        put_listings(planner, json, loss, 1);
        double longest_s = 0;
        FOR_EACH (run, loss->variant->measured.runs)
            EACH_ROW (row, store, "SELECT max(short_s) FROM shortfalls WHERE run_id = ? AND recovered", "i", run->id)
                longest_s = fmax(longest_s, row_number(row, 0));
        json_number(json, "time_to_recover_max_s", longest_s);
        put_workloads(store, json, "short", loss->worst_run, false);
        put_workloads(store, json, "stuck", loss->worst_run, true);
        json_end_map(json);
    }
    json_end_list(json);
}

bool losses_are_unknown(const struct trial *trial)
{
    FOR_EACH (loss, trial->losses)
        if (loss->needs_unknown_volumes)
            return true;
    return false;
}

void losses_put_verdict(const struct planner *planner, struct json *json, const struct trial *trial)
{
    if (loss_plan_is_empty(&planner->plan))
        return;
    bool has_stuck = false;
    FOR_EACH (loss, trial->losses)
        has_stuck |= loss->pods_stuck > 0;
    put_verdict(json, "survives", losses_are_unknown(trial) || !has_stuck, losses_are_unknown(trial));
    put_listings(planner, json, trial->losses.items, trial->losses.count);
    losses_put(planner, json, trial);
}

bool survival_run(struct planner *planner, bool *meets_requirements)
{
    planner_begin(planner, "capacity-survive", 0);
    struct trial trial = {
        .variant = planner_run(planner, planner->base->name, planner->settings, NULL, (requirement_list){0})};
    losses_try(planner, &trial, false);
    const struct loss *worst = trial.losses.items;
    const char *unmet = NULL;
    bool is_unknown = false;
    FOR_EACH (loss, trial.losses) {
        is_unknown |= loss->has_unknown_volumes;
        const struct metric_requirement *requirement =
            requirements_first_unmet(planner->requirements, &loss->variant->measured);
        worst = severity_of(loss) > severity_of(worst) ? loss : worst;
        unmet = !unmet && requirement
                    ? arena_format(&planner->runner->arena, "%s after the loss of %s", requirement->text, loss->name)
                    : unmet;
    }
    struct json *json = planner_begin_answer(planner, "survive", worst ? worst->variant : trial.variant);
    bool may_survive = worst && severity_of(worst) == 0;
    put_verdict(json, "survives", may_survive, is_unknown);
    put_listings(planner, json, trial.losses.items, trial.losses.count);
    json_bool(json, "survives_but_for_stuck", worst && !trial.fatal);
    json_string(json, "unmet", unmet);
    if (trial.variant)
        json_integer(json, "cluster_nodes",
                     store_execute(planner->runner->run_pool.store, "SELECT count(*) FROM nodes WHERE run_id = ?", "i",
                                   trial.variant->measured.runs.items[0].id));
    losses_put(planner, json, &trial);
    vec_free(&trial.losses);
    *meets_requirements = !unmet && (!planner->requirements.count || (may_survive && !is_unknown));
    return planner_conclude(planner, json);
}
