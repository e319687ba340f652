/* Scheduling decisions as text, for `podsim explain`. */
#include <inttypes.h>

#include "present/decisions.h"
#include "present/humanize.h"
#include "present/sheet.h"

enum { EXAMPLE_NODES = 3 };

static int compare_candidates(const void *a, const void *b, void *chosen)
{
    const struct explained_node *left = *(const struct explained_node *const *)a,
                                *right = *(const struct explained_node *const *)b;
    return left->total != right->total ? COMPARE(right->total, left->total)
                                       : (right->name == chosen) - (left->name == chosen);
}

/* Prints a row for each plugin and a column for each node, because plugin names are long and few nodes are worth
 * showing. */
static void print_scores(const struct explanation *explanation, const struct explained_node *const *nodes, size_t count,
                         FILE *out)
{
    struct sheet sheet = {0};
    sheet_add(&sheet, CELL_TEXT, "Weighted score");
    sheet_add(&sheet, CELL_TEXT, "weight");
    for (size_t i = 0; i < count; i++)
        sheet_add(&sheet, CELL_TEXT, nodes[i]->name);
    sheet.columns = sheet.cells.count;
    for (size_t row = 0; row <= explanation->scorers.count; row++) {
        const struct explained_scorer *scorer =
            row < explanation->scorers.count ? &explanation->scorers.items[row] : NULL;
        sheet_add(&sheet, CELL_TEXT, scorer ? scorer->name : "Total");
        sheet_add(&sheet, CELL_FIGURE, scorer ? FORMAT("%d", scorer->weight) : "");
        for (size_t i = 0; i < count; i++)
            sheet_add(&sheet, CELL_FIGURE, FORMAT("%" PRId64, scorer ? nodes[i]->scores[row] : nodes[i]->total));
    }
    fputc('\n', out);
    sheet_print(&sheet, "  ", out);
    sheet_free(&sheet);
}

static void print_candidates(const struct explanation *explanation, size_t max_nodes, FILE *out)
{
    VEC(const struct explained_node *) feasible = {0};
    size_t best = 0;
    FOR_EACH (node, explanation->nodes) {
        best += node->best;
        if (node->feasible)
            vec_push(&feasible, node);
    }
    g_qsort_with_data(feasible.items, (int)feasible.count, sizeof(void *), compare_candidates,
                      (void *)explanation->node);
    if (feasible.count == 1)
        fprintf(out, "Placed on %s, %s.\n", explanation->node,
                explanation->nodes.count < explanation->node_count ? "the only node examined that fits"
                                                                   : "the only node that fits");
    else if (best > 1)
        fprintf(out, "Placed on %s, one of %zu that tie for the best score, of %zu that fit.\n", explanation->node,
                best, feasible.count);
    else
        fprintf(out, "Placed on %s, which scores best of the %zu nodes that fit.\n", explanation->node, feasible.count);
    if (explanation->nodes.count < explanation->node_count)
        fprintf(out, "The scheduler stopped after examining %zu of the %zu nodes.\n", explanation->nodes.count,
                explanation->node_count);
    if (feasible.count > 1)
        print_scores(explanation, feasible.items, MIN(feasible.count, max_nodes), out);
    vec_free(&feasible);
}

struct rejection {
    const char *plugin, *reason;
    size_t nodes;
    GString *examples;
};

static int compare_rejections(const void *a, const void *b)
{
    const struct rejection *left = a, *right = b;
    return left->nodes != right->nodes ? COMPARE(right->nodes, left->nodes) : strcmp(left->reason, right->reason);
}

static void print_rejections(const struct explanation *explanation, FILE *out)
{
    VEC(struct rejection) groups = {0};
    struct map numbers = {0};
    FOR_EACH (node, explanation->nodes) {
        FOR_EACH (reason, node->reasons) {
            size_t number = map_number(&numbers, hash_text(0, *reason));
            if (number == groups.count)
                vec_push(&groups, (struct rejection){node->plugin, *reason, 0, g_string_new(NULL)});
            struct rejection *group = &groups.items[number];
            if (group->nodes++ <= EXAMPLE_NODES)
                g_string_append_printf(group->examples, "%s%s", group->nodes > 1 ? ", " : "",
                                       group->nodes > EXAMPLE_NODES ? "..." : node->name);
        }
    }
    vec_sort(&groups, compare_rejections);
    fputs(groups.count ? "\n  Rejected nodes\n" : "", out);
    FOR_EACH (group, groups) {
        fprintf(out, "  %5zu  %s (%s): %s\n", group->nodes, group->reason, group->plugin, group->examples->str);
        g_string_free(group->examples, true);
    }
    vec_free(&groups);
    map_free(&numbers);
}

/* Puts each sentence on an indented line of its own. */
static void print_sentences(const char *text, FILE *out)
{
    for (const char *end = NULL; (end = strstr(text, ". ")); text = end + 2)
        fprintf(out, "  %.*s\n", (int)(end + 1 - text), text);
    fprintf(out, "  %s\n", text);
}

static void print_devices(const struct explanation *explanation, FILE *out)
{
    FOR_EACH (node, explanation->nodes) {
        if (!node->claims.count || strcmp(node->name, explanation->node) != 0)
            continue;
        fprintf(out, "\n  Devices on %s\n", node->name);
        FOR_EACH (claim, node->claims) {
            fprintf(out, "    %s:", claim->name);
            FOR_EACH (device, claim->devices)
                fprintf(out, "%s %s", device == claim->devices.items ? "" : ",", *device);
            fputc('\n', out);
        }
    }
}

static void print_outcome(const struct explanation *explanation, size_t max_nodes, FILE *out)
{
    if (explanation->result == EXPLAINED_SCHEDULED) {
        print_candidates(explanation, max_nodes, out);
        print_devices(explanation, out);
    } else if (explanation->result == EXPLAINED_PREEMPTS)
        fprintf(out, "No node fits, so it preempts %s on %s and is nominated there.\n\n  Victims\n",
                humanize_count((double)explanation->victims.count, "pod").text, explanation->node);
    else
        fprintf(out, "%s: %s\n", explanation->result == EXPLAINED_REFUSED ? "Refused by the API server" : "Not placed",
                explanation->message);
    FOR_EACH (victim, explanation->victims)
        fprintf(out, "    %s (priority %d)\n", victim->name, victim->priority);
    print_rejections(explanation, out);
    if (explanation->autoscaler) {
        fputc('\n', out);
        print_sentences(explanation->autoscaler, out);
    }
    fputc('\n', out);
}

static void print_request(const struct explanation *explanation, FILE *out)
{
    const struct pod_requests *requests = &explanation->requests;
    fprintf(out, "%s asks for %g CPU%s and %s, at priority %d.\n", explanation->pod,
            (double)requests->cpu.amount / MILLI,
            pod_requests_gpus(requests) ? FORMAT(", %g GPU", (double)pod_requests_gpus(requests) / MILLI) : "",
            humanize_bytes((double)requests->memory.amount).text, explanation->priority);
}

void decision_print(const struct explanation *explanation, size_t max_nodes, FILE *out)
{
    print_request(explanation, out);
    print_outcome(explanation, max_nodes, out);
}

void node_history_print(const struct node_history *history, FILE *out)
{
    fprintf(out, "Node %s, of the pool %s\n", history->name, history->pool);
    FOR_EACH (moment, history->moments) {
        fprintf(out, "\n%s:\n", moment->heading);
        print_sentences(moment->text, out);
    }
}

void pod_history_print(const struct pod_history *pod_history, const char *name, size_t max_nodes, FILE *out)
{
    if (pod_history->never_exists) {
        decision_print(pod_history->attempts.items[0].explanation, max_nodes, out);
        return;
    }
    if (pod_history->attempts.count)
        print_request(pod_history->attempts.items[0].explanation, out);
    else
        fprintf(out, "The scheduler never attempts %s%s.\n", name,
                pod_history->was_found_placed ? ": it is on its node from the start" : "");
    fputc('\n', out);
    FOR_EACH (attempt, pod_history->attempts) {
        if (attempt->repeats)
            fprintf(out, "(%s failed meanwhile.)\n\n", humanize_count((double)attempt->repeats, "more attempt").text);
        fprintf(out, "At %.10g s%s: ", to_seconds(attempt->time_us),
                attempt->instance > 1 ? FORMAT(", in its life number %u", attempt->instance) : "");
        print_outcome(attempt->explanation, max_nodes, out);
    }
    fprintf(out, "It ends as %s%s", outcome_names[pod_history->outcome],
            pod_history->node ? FORMAT(" on %s", pod_history->node) : "");
    if (pod_history->outcome != OUTCOME_PENDING)
        fprintf(out, ", having waited %s", humanize_value(UNIT_SECONDS, to_seconds(pod_history->waited_us)).text);
    fputs(".\n", out);
}
