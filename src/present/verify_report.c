/* Counts the recorded bindings that podsim agrees with, and explains the others. */
#include "present/verify_report.h"

#include <inttypes.h>
#include <math.h>

#include "present/decisions.h"
#include "present/humanize.h"
#include "present/inference_report.h"

static const struct explained_node *node_named(const struct explanation *explanation, const char *name)
{
    FOR_EACH (node, explanation->nodes)
        if (name && strcmp(node->name, name) == 0)
            return node;
    return NULL;
}

/* Returns the plugin that rejected the real node, or else the one that did most to score podsim's node above it.
 * Returns NULL if there is no such plugin. */
static const char *deciding_plugin(const struct disagreement *disagreement)
{
    const struct explanation *explanation = disagreement->explanation;
    const struct explained_node *real = node_named(explanation, disagreement->node),
                                *best = node_named(explanation, explanation->node);
    if (!real || !real->feasible)
        return real ? real->plugin : NULL;
    size_t top = 0;
    for (size_t i = 1; i < explanation->scorers.count; i++)
        top = best->scores[i] - real->scores[i] > best->scores[top] - real->scores[top] ? i : top;
    return explanation->scorers.count ? explanation->scorers.items[top].name : NULL;
}

/* Says why podsim would not have chosen the real node. The caller frees the text. */
static char *reason_of(const struct disagreement *disagreement)
{
    const struct explanation *explanation = disagreement->explanation;
    const struct explained_node *real = node_named(explanation, disagreement->node),
                                *best = node_named(explanation, explanation->node);
    if (!real && best)
        return g_strdup_printf("the pod was nominated to %s, where it fits", best->name);
    if (!real)
        return g_strdup(explanation->message);
    GString *text = g_string_new(NULL);
    if (real->feasible)
        g_string_printf(text, "%s scores %" PRId64 " against %" PRId64 ":", best->name, best->total, real->total);
    else
        g_string_printf(text, "%s rejects the node:", real->plugin);
    FOR_EACH (reason, real->reasons)
        g_string_append_printf(text, " %s,", *reason);
    for (size_t i = 0; real->feasible && i < explanation->scorers.count; i++)
        if (best->scores[i] != real->scores[i])
            g_string_append_printf(text, " %s %+" PRId64 ",", explanation->scorers.items[i].name,
                                   best->scores[i] - real->scores[i]);
    return g_string_free(g_string_truncate(text, text->len - 1), false);
}

static struct short_text share_of(size_t part, size_t whole)
{
    return short_text_format("%s of %s (%.1f%%)", humanize_number((double)part).text,
                             humanize_number((double)whole).text,
                             whole ? floor(1000.0 * (double)part / (double)whole) / 10 : 0);
}

static void add_counts(struct report *report, const struct verification *found)
{
    struct sheet facts = {0};
    sheet_add_headings(&facts, NAMES("", ""));
    sheet_add_fact(&facts, "Bindings judged", "%s", share_of(found->decisions, found->bindings).text);
    if (found->decisions) {
        sheet_add_fact(&facts, "Agreed", "%s", share_of(found->agreed, found->decisions).text);
        sheet_add_fact(&facts, "  where the scores mattered", "%s",
                       share_of(found->contested_agreed, found->contested).text);
        sheet_add_fact(&facts, "  in the recorded order alone", "%s",
                       share_of(found->agreed_as_recorded, found->decisions).text);
    }
    report_add_table(report, &facts);
}

/* Returns a sentence on the plugin that decided the most disagreements, or "". The caller frees it. */
static char *main_culprit(const struct verification *found)
{
    const char *top_plugin = NULL;
    size_t top = 0;
    struct map counts = {0};
    FOR_EACH (disagreement, found->disagreements) {
        const char *plugin = deciding_plugin(disagreement);
        size_t count = GPOINTER_TO_SIZE(map_get(&counts, (uintptr_t)plugin)) + 1;
        map_put(&counts, (uintptr_t)plugin, GSIZE_TO_POINTER(count));
        top_plugin = plugin && count > top ? plugin : top_plugin;
        top = plugin ? MAX(top, count) : top;
    }
    map_free(&counts);
    return top_plugin ? g_strdup_printf(" %s accounts for %zu of the %zu disagreements.", top_plugin, top,
                                        found->disagreements.count)
                      : g_strdup("");
}

static void add_verdict(struct report *report, const struct verified *verified)
{
    const struct verification *found = &verified->found;
    const struct inference *inference = &verified->inference;
    enum match match = match_of(found, inference, verified->is_inferred);
    g_autofree char *culprit = main_culprit(found), *flags = inference_as_flags(inference);
    const char *subject = verified->is_inferred ? "The inferred configuration" : "This configuration";
    if (match == MATCH_NOTHING_JUDGED)
        report_add(report, BLOCK_VERDICT, "%s",
                   found->bindings
                       ? "No binding could be judged."
                       : "The recording shows no pod being bound, so there is nothing to judge. Record for longer.");
    else if (match == MATCH_UNTOLD)
        report_add(report, BLOCK_VERDICT,
                   "Whether %s is the scheduler's is unknown. The bindings agree with it, but they are too few even to "
                   "tell spreading "
                   "from packing. Record for longer, or while more pods are created.",
                   verified->is_inferred ? "the inferred configuration" : "this configuration");
    else if (match == MATCH_YES)
        report_add(report, BLOCK_VERDICT, "%s and podsim match the cluster's scheduler. %s.", subject,
                   inference->obstacle ? FORMAT("No other was tried, because %s", inference->obstacle)
                                       : "No other strategy, weights or version explain the recording clearly better");
    else if (inference->is_clearly_better && !verified->is_inferred)
        report_add(
            report, BLOCK_VERDICT,
            "%s and podsim do not match the cluster's scheduler. The recording is explained clearly better with %s. "
            "--infer checks that, and says how sure it is.",
            subject, flags);
    else
        report_add(report, BLOCK_VERDICT,
                   "%s and podsim do not match the cluster's scheduler.%s%s Check that the input has the cluster's "
                   "Services and volumes, "
                   "and whether the scheduler has extenders, other plugins or other arguments.",
                   subject, culprit,
                   inference->obstacle ? "" : " No other strategy, weights or version do clearly better.");
    if (verified->is_inferred)
        report_add(report, BLOCK_VERDICT, "%s",
                   *flags ? FORMAT("It is the given one with %s.", flags) : "It is the same as the given one.");
    if (verified->is_inferred)
        inference_add_table(report, inference);
    else if (match == MATCH_YES)
        inference_add_untold(report, inference);
}

static void add_remarks(struct report *report, const struct verification *found)
{
    if (found->sampled)
        report_add(report, BLOCK_REMARK, "For %s the scheduler scored only a sample of the nodes that fit. %s",
                   humanize_count((double)found->sampled, "binding").text,
                   found->order == ORDER_UNKNOWN ? "The order in which it went through the nodes is unknown, so such a "
                                                   "binding agrees if any sample could have had its node as the best."
                                                 : "Such a binding agrees if its node is the best in some run of that "
                                                   "many nodes, in the scheduler's order.");
    if (found->other_schedulers)
        report_add(report, BLOCK_REMARK, "Not judged: %s by a scheduler that no profile is named after.",
                   humanize_count((double)found->other_schedulers, "binding").text);
    if (found->unknown_nodes)
        report_add(report, BLOCK_REMARK, "Not judged: %s to a node that the input lacks at that time.",
                   humanize_count((double)found->unknown_nodes, "binding").text);
}

void verify_report_write(struct report *report, const struct verified *verified, size_t max_shown)
{
    const struct verification *verification = &verified->found;
    report->title = g_strdup(verified->is_inferred ? "Which configuration best explains the real bindings?"
                                                   : "Was each real binding among podsim's best nodes?");
    add_counts(report, verification);
    add_verdict(report, verified);
    add_remarks(report, verification);
    struct sheet sheet = {0};
    sheet_add_headings(&sheet, NAMES("At", "pod", "bound to", "podsim disagrees because"));
    for (size_t i = 0; i < MIN(verification->disagreements.count, max_shown); i++) {
        const struct disagreement *disagreement = &verification->disagreements.items[i];
        g_autofree char *reason = reason_of(disagreement);
        sheet_add(&sheet, CELL_FIGURE, FORMAT("%.0f s", to_seconds(disagreement->time_us)));
        for (const char *const *text = NAMES(disagreement->explanation->pod, disagreement->node, reason); *text; text++)
            sheet_add(&sheet, CELL_TEXT, *text);
    }
    report_add_table(report, &sheet);
    if (verification->disagreements.count > max_shown)
        report_add(report, BLOCK_REMARK, "Further disagreements are left out (%zu); --top or --json shows them.",
                   verification->disagreements.count - max_shown);
}

static void put_disagreement(struct json *json, const struct disagreement *disagreement)
{
    g_autofree char *reason = reason_of(disagreement);
    json_begin_map(json, NULL);
    json_string(json, "pod", disagreement->explanation->pod);
    json_number(json, "time_s", to_seconds(disagreement->time_us));
    json_string(json, "node", disagreement->node);
    decision_put_best(json, disagreement->explanation);
    json_string(json, "plugin", deciding_plugin(disagreement));
    json_string(json, "reason", reason);
    decision_put_nodes(json, disagreement->explanation);
    json_end_map(json);
}

void verify_report_print_json(const struct verified *verified, FILE *out)
{
    const struct verification *found = &verified->found;
    enum match match = match_of(found, &verified->inference, verified->is_inferred);
    const struct {
        const char *key;
        size_t count;
    } counts[] = {{"bindings", found->bindings},
                  {"decisions", found->decisions},
                  {"agreed", found->agreed},
                  {"agreed_as_recorded", found->agreed_as_recorded},
                  {"contested", found->contested},
                  {"contested_agreed", found->contested_agreed},
                  {"sampled", found->sampled},
                  {"sampled_best", found->sampled_best},
                  {"other_schedulers", found->other_schedulers},
                  {"unknown_nodes", found->unknown_nodes}};
    struct json *json = json_create();
    json_begin_map(json, NULL);
    if (match >= MATCH_NOTHING_JUDGED)
        json_string(json, "matches", NULL);
    else
        json_bool(json, "matches", match == MATCH_YES);
    for (size_t i = 0; i < COUNT_OF(counts); i++)
        json_integer(json, counts[i].key, (int64_t)counts[i].count);
    json_string(json, "node_order",
                found->sampled ? NAMES("as seen", "by age", "by name", "unknown")[found->order] : NULL);
    inference_put_json(json, &verified->inference);
    json_begin_list(json, "disagreements");
    FOR_EACH (disagreement, found->disagreements)
        put_disagreement(json, disagreement);
    json_end_list(json);
    json_end_map(json);
    json_print_line(json, out);
}
