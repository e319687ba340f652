/* The report of `podsim capacity fit`. */
#include "present/capacity/answers.h"

#include "base/hash.h"
#include "present/humanize.h"
#include "text/time_text.h"

enum { MAX_NODES = 15, MAX_NAMED = 3 };

/* Adds a table of the nodes grouped by `key`, unless they all fall in one group. */
static void add_groups(struct report *report, const struct doc *nodes, const char *key, const char *heading)
{
    struct group {
        const char *name;
        double nodes, pods;
    };
    VEC(struct group) groups = {0};
    struct map numbers = {0};
    DOC_EACH (node, nodes) {
        size_t number = map_number(&numbers, hash_text(0, doc_text_at(node, key)));
        vec_cover(&groups, number);
        groups.items[number] = (struct group){doc_text_at(node, key), groups.items[number].nodes + 1,
                                              groups.items[number].pods + doc_number_at(node, "fits")};
    }
    struct sheet sheet = {0};
    sheet_add_headings(&sheet, NAMES(heading, "Nodes", "Pods"));
    for (size_t i = 0; groups.count > 1 && i < groups.count; i++) {
        sheet_add(&sheet, CELL_TEXT, groups.items[i].name);
        sheet_add(&sheet, CELL_FIGURE, humanize_number(groups.items[i].nodes).text);
        sheet_add(&sheet, CELL_FIGURE, humanize_number(groups.items[i].pods).text);
    }
    report_add_table(report, &sheet);
    vec_free(&groups);
    map_free(&numbers);
}

static void add_daemon_set(struct report *report, const struct doc *answer)
{
    const struct doc *misfits = doc_get(answer, "misfits");
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    struct short_text rest = short_text_format("%zu more", doc_count(misfits) - MAX_NAMED);
    double preempting = 0, unsuited = doc_number_at(answer, "unsuited_nodes");
    struct sheet sheet = {0};
    sheet_add_headings(&sheet, NAMES("Does not fit on", "Pool", "Why"));
    DOC_EACH (node, misfits) {
        preempting += doc_text_is(node, "could_preempt", "true");
        if (names->len <= MAX_NAMED)
            g_ptr_array_add(names, names->len < MAX_NAMED ? (char *)doc_text_at(node, "name") : rest.text);
        for (const char *const *key = NAMES("name", "pool", "reason"); *key && sheet_rows(&sheet) <= MAX_NODES; key++)
            sheet_add(&sheet, CELL_TEXT, doc_text_at(node, *key));
    }
    g_autofree char *named = join_in_prose(names);
    report_add(report, BLOCK_VERDICT, "The DaemonSet fits on %s of %s%s%s.",
               humanize_number(doc_number_at(answer, "fits")).text,
               humanize_count(doc_number_at(answer, "eligible_nodes"), "node").text, *named ? ", and not on " : "",
               named);
    if (preempting > 0)
        report_add(report, BLOCK_VERDICT, "On %s of those it would get in by preempting pods of lower priority.",
                   humanize_number(preempting).text);
    report_add_table(report, &sheet);
    if (doc_count(misfits) > MAX_NODES)
        report_add(report, BLOCK_REMARK, "The table has %d of those nodes; --json has all.", MAX_NODES);
    if (unsuited > 0)
        report_add(report, BLOCK_REMARK, "Its node selector or its tolerations keep it off %s.",
                   humanize_count(unsuited, "other node").text);
}

void answer_write_fit(struct report *report, const struct experiment *experiment)
{
    const struct doc *answer = experiment->answer, *nodes = doc_get(answer, "nodes");
    double fits = doc_number_at(answer, "fits"), at_s = doc_number_at(answer, "at_s"),
           gpu = doc_number_at(answer, "gpu");
    report->title = g_strdup_printf(
        "%s: %s (%g CPU, %s%s)%s", experiment->scenario, doc_text_at(answer, "pod"), doc_number_at(answer, "cpu"),
        humanize_bytes(doc_number_at(answer, "memory_bytes")).text, gpu > 0 ? FORMAT(", %g GPU", gpu) : "",
        at_s > 0 ? FORMAT(" at %s", duration_format(at_s).text) : "");
    if (doc_get(answer, "eligible_nodes")) {
        add_daemon_set(report, answer);
        return;
    }
    if (doc_text_is(answer, "limit_reached", "true"))
        report_add(report, BLOCK_VERDICT, "At least %s more fit.", humanize_number(fits).text);
    else
        report_add(report, BLOCK_VERDICT, "%s more fit%s%s. The next one gets: %s",
                   fits > 0 ? humanize_number(fits).text : "No", fits == 1 ? "s" : "",
                   fits > 0 ? FORMAT(", on %s", humanize_count((double)doc_count(nodes), "node").text) : "",
                   doc_text_at(answer, "message"));
    if (doc_get(answer, "next_could_preempt_on"))
        report_add(report, BLOCK_VERDICT,
                   "It could still get in by preempting pods of lower priority on %s, which is not counted.",
                   doc_text_at(answer, "next_could_preempt_on"));
    add_groups(report, nodes, "pool", "Pool");
    add_groups(report, nodes, "zone", "Zone");
    struct sheet sheet = {0};
    sheet_add_headings(&sheet, NAMES("Node", "Pods"));
    DOC_EACH (node, nodes) {
        if (sheet_rows(&sheet) > MAX_NODES)
            break;
        sheet_add(&sheet, CELL_TEXT, doc_text_at(node, "name"));
        sheet_add(&sheet, CELL_FIGURE, doc_text_at(node, "fits"));
    }
    report_add_table(report, &sheet);
    if (doc_count(nodes) > MAX_NODES)
        report_add(report, BLOCK_REMARK, "The table has the %d nodes that take most; --json has all.", MAX_NODES);
    double pending = variant_mean(experiment->variants.items, METRIC_PODS_PENDING_FINAL);
    if (pending > 0)
        report_add(report, BLOCK_REMARK, "The cluster has %s pending already.", humanize_count(pending, "pod").text);
}
