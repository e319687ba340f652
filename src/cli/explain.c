/* The `explain` command shows why a pod lands where it does, or waits, and why a node is not removed. The pod comes
 * from a file, or is one of the scenario's own. */
#include "cli/setup.h"
#include "present/decisions.h"
#include "readers/pod_files.h"
#include "sim/settled_cluster.h"

struct printing {
    bool as_json;
    size_t max_nodes;
};

static void print_one(void *context, const struct explanation *explanation)
{
    const struct printing *printing = context;
    if (printing->as_json)
        decision_print_json(explanation, NULL, stdout);
    else
        decision_print(explanation, printing->max_nodes, stdout);
}

static void explain_file(struct setup *setup, const struct scenario *scenario, const struct doc *path, int64_t at_us,
                         struct printing *printing, struct error *err)
{
    listed_pods pods = {0};
    if (at_us == TIME_NEVER)
        flags_refuse(setup->arguments, NAMES("--until", "--descheduler", "--fill"),
                     "pods from a file are judged at time zero", err);
    if (scenario->workload->event_count && at_us == TIME_NEVER)
        warnings_add(&setup->warnings,
                     "pods from a file are judged at time zero, before the rest of the trace; give --pod a name to "
                     "follow one of the trace's");
    if (pod_file_read(&(struct read_context){loader_catalog(setup->runner.loader), &setup->warnings, err},
                      scenario->objects, path, &pods)) {
        print_warnings(&setup->warnings, &setup->printed);
        explain_new_pods(loader_catalog(setup->runner.loader), scenario, setup->seeds.first, at_us, &pods, print_one,
                         printing, err);
    }
    vec_free(&pods);
}

static void explain_name(struct setup *setup, const struct scenario *scenario, const struct doc *pod, int64_t at_us,
                         const struct printing *printing, struct error *err)
{
    struct scenario cut = scenario_cut_at(scenario, at_us);
    const char *slash = strchr(pod->text, '/');
    g_autofree char *namespace = slash ? g_strndup(pod->text, (size_t)(slash - pod->text)) : NULL;
    struct pod_history pod_history;
    explain_by_replay(&cut, setup->seeds.first, namespace, slash ? slash + 1 : pod->text, &pod_history, err);
    if (!pod_history.found)
        error_at(
            err, pod->where,
            "give the path of a pod's manifest, or the NAME or NAMESPACE/NAME of a pod that arrives during the run",
            "'%s' is neither a file nor a pod of this scenario", pod->text);
    if (!failed(err) && !printing->as_json)
        pod_history_print(&pod_history, pod->text, printing->max_nodes, stdout);
    FOR_EACH (attempt, pod_history.attempts)
        if (!failed(err) && printing->as_json)
            decision_print_json(attempt->explanation, attempt, stdout);
    pod_history_free(&pod_history);
}

static void explain_node(struct setup *setup, const struct scenario *scenario, const struct doc *node, int64_t at_us,
                         const struct printing *printing, struct error *err)
{
    struct node_history history;
    node_history_replay(scenario, setup->seeds.first, node->text, at_us, &history, err);
    if (!history.moments.count)
        error_at(err, node->where, "give the name of a node of the input, or of one that has been added by then",
                 "the scenario has no node called '%s'%s", node->text, at_us == TIME_NEVER ? "" : " at that time");
    if (!failed(err))
        (printing->as_json ? node_history_print_json : node_history_print)(&history, stdout);
    node_history_free(&history);
}

static enum exit_status explain(struct arguments *arguments, struct error *err)
{
    struct setup setup;
    const struct doc *node = flag_value(arguments, "--node"), *at = flag_value(arguments, "--at"),
                     *pod = flag_value(arguments, "--pod");
    if (!node && !pod)
        error_at(err, (struct where){0}, "for example: podsim explain --cluster cluster.yaml --pod pod.yaml",
                 "explain needs --pod or --node");
    int64_t at_us = field_duration_us(at, TIME_NEVER, err);
    if (node)
        flags_refuse(arguments, NAMES("--pod", "--top"), "--node explains a node, and no pod", err);
    struct printing printing = {flag_value(arguments, "--json"),
                                (size_t)field_integer(flag_value(arguments, "--top"), 5, 1, NODE_LIMIT, err)};
    if (printing.as_json)
        flags_refuse(arguments, NAMES("--top"), "the JSON lists every node", err);
    const struct variant *variant =
        setup_begin(&setup, arguments, err) && (node || pod) ? setup_load(&setup, err) : NULL;
    const struct scenario *scenario = variant ? variant->scenario : NULL;
    if (scenario && at && at_us > scenario->until_us)
        error_at(err, at->where, "give an earlier time, or a later --until", "the run is over at %g s",
                 to_seconds(scenario->until_us));
    else if (scenario && node)
        explain_node(&setup, scenario, node, at_us, &printing, err);
    else if (scenario && (strcmp(pod->text, "-") == 0 || g_file_test(pod->text, G_FILE_TEST_EXISTS)))
        explain_file(&setup, scenario, pod, at_us, &printing, err);
    else if (scenario)
        explain_name(&setup, scenario, pod, at_us, &printing, err);
    setup_end(&setup, err);
    return EXIT_DONE;
}

const struct command command_explain = {
    .name = "explain",
    .operands = "[SCENARIO]",
    .summary = "show why a pod lands where it does or waits, or why a node stays",
    .description = "Shows each plugin's score for the best nodes, why other nodes were rejected, and any "
                   "victims.\nPods in a file are each judged on their own against the settled cluster.\nA pod of "
                   "the trace is followed by replaying up to its decisions.\nWith a node autoscaler, it also says why "
                   "no node is added for a pod, or why a node is not removed.",
    .example = "podsim explain --cluster cluster.yaml --pod pod.yaml\npodsim explain scenarios/web-and-batch.yaml "
               "--pod train-40\npodsim explain scenarios/shop-day.yaml --node node-01 --at 3h",
    .max_operands = 1,
    .flags = {FLAGS({"--pod", "PATH|NAME", "a file of pods or workloads, or the name of a pod in the trace"},
                    {"--node", "NAME", "a node, instead of a pod"},
                    {"--at", "TIME", "explain as of this time of the run"},
                    {"--top", "N", "how many of the best nodes to show (default: 5)"}, CONFIG_FLAG),
              input_flags, simulating_flags},
    .run = explain,
};
