/* The commands `podsim capacity fit`, `size`, `headroom` and `survive`. */
#include "cli/commands.h"

#include "cli/setup.h"
#include "cli/stored_experiment.h"
#include "modules/workloads/settings.h"
#include "present/findings.h"
#include "readers/pod_files.h"
#include "scenario/settings.h"
#include "scenario/shaping.h"
#include "study/capacity/cron_peaks.h"
#include "study/capacity/fit.h"
#include "study/capacity/headroom.h"
#include "study/capacity/losses.h"
#include "study/capacity/sized_pools.h"
#include "study/capacity/sizing.h"
#include "study/sweep.h"
#include "text/field.h"
#include "text/number.h"

enum {
    DEFAULT_SEEDS = 5,
    DEFAULT_TRIALS = 300,
    DEFAULT_SINGLE_NODES = 50,
    FIT_LIMIT = 5000000,
    GROWTH_STEP_LIMIT = 100
};

struct capacity_question {
    struct setup setup;
    struct planner planner;
    bool is_met;
};

/* Loads the scenario and sets up the planner. `loss_flag` names the flag that lists the losses. Call finish whether
 * or not this succeeds. */
static bool begin(struct capacity_question *question, struct arguments *arguments, const char *loss_flag,
                  struct error *err)
{
    struct setup *setup = &question->setup;
    bool is_ready = setup_begin(setup, arguments, err);
    setup->is_quiet = true;
    /* These questions are about the cluster's own limit. The answer names the autoscalers' limits beside it. */
    if (is_ready && strcmp(loss_flag, "--survive") == 0 && !doc_at(setup->settings, "workload.raiseMaxReplicas"))
        settings_assign(&arguments->arena, setup->settings, "workload.raiseMaxReplicas=true",
                        (struct where){"capacity", 0}, err);
    question->is_met = true;
    struct planner *planner = &question->planner;
    *planner = (struct planner){&setup->runner,
                                setup->settings,
                                is_ready ? setup_load(setup, err) : NULL,
                                setup->requirements,
                                {setup->seeds.first, setup->seeds.count ? setup->seeds.count : DEFAULT_SEEDS},
                                .err = err};
    if (!planner->base)
        return false;
    if (planner->base->scenario->fill.ratio > 0)
        return error_at(err, (struct where){0}, "leave out --fill",
                        "a packing experiment sets its own load, whatever the cluster's size");
    planner->plan.within_us = field_duration_us(flag_value(arguments, "--recover-within"), TIME_NEVER, err);
    planner->plan.max_single_nodes =
        (size_t)field_integer(flag_value(arguments, "--max-losses"), DEFAULT_SINGLE_NODES, 1, VARIANT_LIMIT, err);
    loss_plan_read(flag_value(arguments, loss_flag), planner->base->scenario, &planner->plan, err);
    if (flag_value(arguments, "--recover-within") && loss_plan_is_empty(&planner->plan) &&
        strcmp(loss_flag, "--survive") == 0)
        error_at(err, (struct where){"--recover-within", 0}, "add --survive zone, or --survive node",
                 "there is nothing to recover from");
    if (!planner->plan.each_node && (!loss_plan_is_empty(&planner->plan) || strcmp(loss_flag, "--survive") == 0))
        flags_refuse(arguments, NAMES("--max-losses"), FORMAT("it is for %s node", loss_flag), err);
    return !failed(err);
}

static bool has_target(struct planner *planner)
{
    if (!planner->requirements.count && loss_plan_is_empty(&planner->plan) && planner->base->scenario->last_event_us)
        return error_at(planner->err, (struct where){0},
                        "add one, such as --require 'wait_p99_s<=30', or --survive zone",
                        "with a trace this question needs a requirement");
    planner_complete_requirements(planner);
    return true;
}

/* Prints the answer if there is one, frees everything, and returns the exit status. */
static enum exit_status finish(struct capacity_question *question, bool has_started, bool is_done, struct error *err)
{
    struct experiment experiment = {0};
    enum exit_status status = EXIT_INTERRUPTED;
    if (has_started && setup_finish_runs(&question->setup, is_done, &experiment, err)) {
        if (flag_value(question->setup.arguments, "--json"))
            findings_print_answer(&experiment, stdout);
        else
            findings_print(&experiment, &(struct metric_choice){0}, stdout);
        status = question->is_met ? EXIT_DONE : EXIT_UNMET;
    }
    experiment_free(&experiment);
    planner_free(&question->planner);
    setup_end(&question->setup, err);
    return status;
}

static bool read_pod(struct setup *setup, const struct scenario *scenario, const struct doc *pod,
                     struct fit_request *request, struct error *err)
{
    struct read_context in = {loader_catalog(setup->runner.loader), &setup->warnings, err};
    if (strcmp(pod->text, "-") == 0 || g_file_test(pod->text, G_FILE_TEST_EXISTS) ||
        g_regex_match_simple("\\.(ya?ml|json)$", pod->text, G_REGEX_RAW, 0)) {
        struct listed_pod listed = pod_file_read_replica(&in, scenario->objects, pod);
        if (listed.spec)
            *request = (struct fit_request){listed.name, listed.spec, listed.spec->requests};
    } else {
        const struct controller_spec *controller = workloads_find_spec(&in, scenario, pod->text, pod->where);
        if (controller)
            *request = (struct fit_request){controller->name, controller_spec_current(controller)->spec,
                                            controller_spec_current(controller)->requests};
    }
    if (request->spec && request->spec->owner.type == OWNER_DAEMON_SET) {
        request->daemon_set =
            workload_symbol(in.catalog, request->spec->namespace, "DaemonSet", request->spec->owner.name);
        flags_refuse(setup->arguments, NAMES("--max"), "a DaemonSet has one pod on each node", err);
    }
    print_warnings(&setup->warnings, &setup->printed);
    return !failed(err);
}

static symbol_list read_excluded(struct arguments *arguments, const struct scenario *scenario, struct error *err)
{
    symbol_array known = {0}, excluded = {0};
    FOR_EACH (node, scenario->nodes)
        vec_push(&known, (*node)->name);
    vec_push(&known, NULL);
    DOC_EACH (flag, flag_value(arguments, "--exclude-nodes")) {
        g_auto(GStrv) names = g_strsplit(flag->text, ",", -1);
        for (char **name = names; *name; name++) {
            if (!g_strv_contains(known.items, *name))
                error_unknown(err, flag->where, "node", *name, known.items);
            vec_push(&excluded, catalog_find(scenario->catalog, *name));
        }
    }
    symbol_list list;
    arena_keep(&arguments->arena, &list, &excluded);
    vec_free(&known);
    return list;
}

static enum exit_status fit(struct arguments *arguments, struct error *err)
{
    struct capacity_question question;
    struct fit_request request = {0};
    const struct doc *pod = flag_required(arguments, "--pod", err);
    if (begin(&question, arguments, "", err) &&
        read_pod(&question.setup, question.planner.base->scenario, pod, &request, err)) {
        request.max_pods = (size_t)field_integer(flag_value(arguments, "--max"), FIT_LIMIT, 1, FIT_LIMIT, err);
        request.excluded_nodes = read_excluded(arguments, question.planner.base->scenario, err);
    }
    question.planner.seeds.count = 1;
    bool has_started = !failed(err) && setup_start_runs(&question.setup, RUNS_UNKNOWN, err);
    return finish(&question, has_started, has_started && fit_run(&question.planner, &request), err);
}

static const struct doc *read_loads(struct arguments *arguments, struct error *err)
{
    const struct doc *flag = flag_value(arguments, "--loads");
    struct doc *map = doc_new(&arguments->arena, DOC_MAP, (struct where){0});
    if (flag)
        sweep_read_flag(&arguments->arena,
                        doc_new_scalar(&arguments->arena, FORMAT("load=%s", flag->text), flag->where), map, err);
    DOC_EACH (load, doc_get(map, "load"))
        if (!number_parse_real(load->text ? load->text : "", &(double){0}))
            error_at(err, load->where, "write multiples of today's load: 1,1.5,2 or 1..2:0.25", "bad load '%s'",
                     flag ? flag->text : "");
        else
            field_number(load, 1, 0.001, LOAD_LIMIT, err);
    if (doc_count(doc_get(map, "load")) > GROWTH_STEP_LIMIT)
        error_at(err, (struct where){"--loads", 0}, "take larger steps", "the steps are past the limit of %d",
                 GROWTH_STEP_LIMIT);
    return doc_get(map, "load");
}

static enum exit_status size(struct arguments *arguments, struct error *err)
{
    struct capacity_question question;
    struct planner *planner = &question.planner;
    struct sizing_request request = {read_loads(arguments, err)};
    request.budget = (size_t)field_integer(flag_value(arguments, "--budget"), DEFAULT_TRIALS, 1, VARIANT_LIMIT, err);
    if (begin(&question, arguments, "--survive", err) && has_target(planner))
        type_offer_read(loader_catalog(planner->runner->loader), planner->base->scenario,
                        flag_value(arguments, "--types"), &request.offer, err);
    request.is_mix = !failed(err) && sized_pools_choose(planner, flag_value(arguments, "--pool"), &request.offer);
    if (!request.is_mix)
        flags_refuse(arguments, NAMES("--budget"), "it is for a mix of several pools", err);
    bool has_started = !failed(err) && setup_start_runs(&question.setup, RUNS_UNKNOWN, err);
    bool is_done = has_started && sizing_run(planner, &request, &question.is_met);
    vec_free(&request.offer.types);
    return finish(&question, has_started, is_done, err);
}

static enum exit_status headroom(struct arguments *arguments, struct error *err)
{
    struct capacity_question question;
    double monthly_factor = growth_rate_read(flag_value(arguments, "--growth"), err);
    bool has_started = begin(&question, arguments, "--survive", err) && has_target(&question.planner) &&
                       planner_hold_cron_peaks(&question.planner) &&
                       setup_start_runs(&question.setup, RUNS_UNKNOWN, err);
    return finish(&question, has_started,
                  has_started && headroom_run(&question.planner, monthly_factor, &question.is_met), err);
}

static enum exit_status survive(struct arguments *arguments, struct error *err)
{
    struct capacity_question question;
    struct planner *planner = &question.planner;
    if (begin(&question, arguments, "--lose", err) && loss_plan_is_empty(&planner->plan)) {
        struct doc *usual = doc_new(&arguments->arena, DOC_LIST, (struct where){0});
        doc_append(
            usual, NULL,
            doc_new_scalar(&arguments->arena, zone_count(planner->base->scenario) > 1 ? "zone" : "node", usual->where));
        loss_plan_read(usual, planner->base->scenario, &planner->plan, err);
        if (!planner->plan.each_node)
            flags_refuse(arguments, NAMES("--max-losses"), "it is for --lose node", err);
    }
    bool has_started =
        !failed(err) && planner_hold_cron_peaks(planner) && setup_start_runs(&question.setup, RUNS_UNKNOWN, err);
    return finish(&question, has_started, has_started && survival_run(planner, &question.is_met), err);
}

#define RECOVERY_FLAGS \
    {"--recover-within", "DURATION", "by when workloads must have their replicas back (default: no deadline)"}, \
    { \
        "--max-losses", "N", "of a larger cluster's nodes, lose only the N largest and fullest (default: 50)" \
    }
#define SURVIVE_FLAG \
    { \
        "--survive", "LOSS", "it must also survive each zone, each node, or the worst N nodes: zone, node or N", NULL, \
            true \
    }

const struct command command_capacity_fit = {
    .name = "capacity fit",
    .operands = "[SCENARIO]",
    .summary = "how many more of a pod fit, where, and what stops the next one",
    .description =
        "Lets the cluster's controllers settle, or plays its trace to the end of the window. Then it schedules copies "
        "of\nthe pod until one fits nowhere. They do not preempt, and no node is added for them.\nA DaemonSet gets one "
        "pod for each node that it is meant for.",
    .example = "podsim capacity fit --cluster dump.json --pod pod.yaml\npodsim capacity fit --cluster dump.json --pod "
               "shop/web",
    .max_operands = 1,
    .flags = {FLAGS({"--pod", "PATH|NAME",
                     "a file with one pod or workload, or the name of one of the cluster's workloads"},
                    {"--max", "N", "stop at this many"},
                    {"--exclude-nodes", "NAMES", "leave these nodes out", NULL, true}, CONFIG_FLAG, DATABASE_FLAG),
              input_flags, simulating_flags},
    .run = fit,
};

const struct command command_capacity_size = {
    .name = "capacity size",
    .operands = "[SCENARIO]",
    .summary = "the fewest nodes, or the cheapest mix or types, that meet the requirements",
    .description =
        "Searches the size of one pool, or the mix of several that have prices, between each one's min and max.\nIf "
        "none is named, it shrinks every pool in turn. With --types it also chooses each pool's instance type.\nA "
        "requirement is met when its whole interval over the seeds (default: 5) meets it. Exits 3 if no size does.",
    .example = "podsim capacity size --cluster dump.json --pool general --survive zone --loads 1..2:0.5\n"
               "podsim capacity size --cluster dump.json --repack --config most-allocated\n"
               "podsim capacity size --cluster dump.json --types all\n"
               "podsim capacity size scenarios/web-and-batch.yaml --require 'wait_p99_s<=30'",
    .max_operands = 1,
    .flags = {FLAGS({"--pool", "NAME", "a pool to size (default: those that the scenario names, or else all)", NULL,
                     true},
                    {"--types", "NAMES", "choose among these instance types or families: m6i,c6i.2xlarge or all", NULL,
                     true},
                    {"--loads", "LOADS", "size for each of these multiples of the load: 1,1.5,2 or 1..2:0.25"},
                    {"--budget", "N", "about the most mixes to try (default: 300)"}, SURVIVE_FLAG, RECOVERY_FLAGS,
                    CONFIG_FLAG),
              input_flags, simulating_flags, running_flags},
    .run = size,
};

const struct command command_capacity_headroom = {
    .name = "capacity headroom",
    .operands = "[SCENARIO]",
    .summary = "how much more load the cluster takes, what fails first, and when",
    .description = "Raises the load until a requirement fails on the seeds (default: 5), to within 1%. Exits 3 if one "
                   "fails already.",
    .example = "podsim capacity headroom scenarios/web-and-batch.yaml --require 'wait_mean_s<=10m' --growth 5%/month",
    .max_operands = 1,
    .flags = {FLAGS({"--growth", "RATE", "say when the headroom is used up at this rate: 5%/month, 40%/year"},
                    SURVIVE_FLAG, RECOVERY_FLAGS, CONFIG_FLAG),
              input_flags, simulating_flags, running_flags},
    .run = headroom,
};

const struct command command_capacity_survive = {
    .name = "capacity survive",
    .operands = "[SCENARIO]",
    .summary = "lose each zone or node at the busiest moment, and list the workloads left short",
    .description =
        "The cluster survives a loss if, on every seed (default: 5), every workload gets its replicas back.\nFor a "
        "gate, add --require 'workloads_short<=0'. A gate exits 3 unless the cluster is known to survive.",
    .example = "podsim capacity survive --cluster dump.json --lose zone\n"
               "podsim capacity survive --cluster dump.json --lose node --lose 2 --recover-within 10m",
    .max_operands = 1,
    .flags = {FLAGS({"--lose", "LOSS", "zone (default, if there are several), node, or a number of nodes at once", NULL,
                     true},
                    RECOVERY_FLAGS, CONFIG_FLAG),
              input_flags, simulating_flags, running_flags},
    .run = survive,
};
