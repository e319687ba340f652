/* What a capacity report says about the CronJobs that its answer holds. */
#include "present/capacity/answers.h"

#include "present/humanize.h"

static struct short_text name_first(const struct doc *names)
{
    size_t more = doc_count(names) - 1;
    return short_text_format("%s%s", names->first->text, more ? FORMAT(" and %zu more", more) : "");
}

void answer_add_cron_jobs(struct report *report, const struct doc *answer)
{
    const struct doc *peaks = doc_at(answer, "cron_jobs.peaks"),
                     *guessed = doc_at(answer, "cron_jobs.without_run_time"),
                     *left_out = doc_at(answer, "cron_jobs.left_out");
    const struct doc *peak = peaks ? peaks->last : NULL;
    if (doc_number_at(peak, "pods") > 0)
        report_add(report, BLOCK_REMARK, "This counts the CronJobs' peak: %s of %s, with %s CPU and %s%s.%s",
                   humanize_count(doc_number_at(peak, "pods"), "pod").text,
                   humanize_count((double)doc_count(doc_get(peak, "jobs")), "CronJob").text,
                   humanize_number(doc_number_at(peak, "cpu")).text,
                   humanize_bytes(doc_number_at(peak, "memory_bytes")).text,
                   doc_number_at(answer, "load") != 1 && doc_get(answer, "load") ? " at today's load" : "",
                   doc_first(guessed) ? FORMAT(" Nothing says how long %s may run, so to be safe each of its Jobs is "
                                               "taken to last until the next; pods.jobDuration sets a time.",
                                               name_first(guessed).text)
                                      : "");
    if (doc_first(left_out))
        report_add(report, BLOCK_REMARK, "CronJobs that none of the nodes in question could run are left out: %s.",
                   name_first(left_out).text);
}
