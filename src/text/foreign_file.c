/* Recognises files that podsim cannot read, by patterns in their first bytes. */
#include "text/foreign_file.h"

#include "base/vec.h"

enum { SNIFF_BYTES = 4096 };

static const char json_hint[] = "save the objects themselves, as in 'kubectl get nodes,pods -A -o json'";
static const char cloud_log_hint[] = "an audit log is a recording, so give it with --trace";

/* The patterns are matched against the start of the file, after any blank lines. */
static const struct {
    const char *pattern, *what, *hint;
} kinds[] = {
    {"\\AName:[ \\t]+\\S+\\s+(Namespace|Roles|Labels|Annotations|Priority|Selector|Value|IsDefaultClass):",
     "the text that 'kubectl describe' prints, not JSON or YAML", json_hint},
    {"\\A(EVENT|NAMESPACE|NAME|LAST SEEN) {2,}[A-Z]",
     "a table that 'kubectl get' or 'kubectl top' prints, not JSON or YAML", json_hint},
    {"\\A(error: |Error from server|The connection to the server|Unable to connect to the server|No resources found)",
     "a message from kubectl, in place of the objects", "run the command again, and look at what it says"},
    {"\\A(# (HELP|TYPE) \\w+ |(#.*\\n)*[a-zA-Z_:][\\w:]*\\{\\w+=\".*\\} \\S)",
     "one scrape of Prometheus metrics, which shows no history",
     "give Prometheus' JSON reply to a range query with --trace, or a dump from kubectl with --cluster"},
    {"\\A.*\\b(JobID|Submit|Elapsed|AllocCPUS)\\b.*\\n-{3,} -{3,}",
     "sacct's output in columns of fixed width, which cuts long values short",
     "export it again with sacct --parsable2"},
    {"\\A.*\\bprotoPayload\\.\\w+.*,protoPayload\\.", "a GKE audit log as CSV, which does not keep the objects whole",
     "download it as JSON, or use 'gcloud logging read --format json'"},
    {"\\APK\\x03\\x04", "a zip archive or a spreadsheet's workbook",
     "unpack the archive, or save the sheet as CSV UTF-8"},
    {"\\A\\xD0\\xCF\\x11\\xE0", "a spreadsheet's workbook", "save the sheet as CSV UTF-8"},
    {"\\A(BZh[1-9]1AY|\\xFD7zXZ|\\x28\\xB5\\x2F\\xFD)", "compressed with bzip2, xz or zstd",
     "unpack it first; podsim unpacks only gzip"},
    {"\\A```", "a Markdown code block", "take out the lines of backticks around it"},
    {"\\A(//.*\\s+)+[[{]", "JSON under a comment", "take out the lines that begin with //"},
    {"\\APAR1", "a Parquet file", "save the table as CSV"},
    {"\\ASQLite format 3", "a database", "results are read by commands such as 'podsim report' and 'podsim export'"},
    {"\\A(?i)<(!doctype html|html)", "a web page", "download the file itself, and not the page that shows it"},
    {"\\Aversion https://git-lfs", "a Git LFS pointer, not the data", "fetch the data with 'git lfs pull'"},
};

void foreign_file_describe(const struct source *source, struct error *err)
{
    size_t length = 0;
    const char *text = source_peek(source, &length);
    struct where where = source_where(source);
    for (; length && g_ascii_isspace(*text); length--)
        where.line += *text++ == '\n';
    if (!length)
        error_at(err, source_where(source), "did the command that wrote it fail?", "this file is empty");
    g_autofree char *start = g_strndup(text, MIN(length, SNIFF_BYTES));
    for (size_t i = 0; i < COUNT_OF(kinds) && !failed(err); i++)
        if (g_regex_match_simple(kinds[i].pattern, start, G_REGEX_RAW, 0))
            error_at(err, where, kinds[i].hint, "this is %s", kinds[i].what);
}

bool foreign_file_refuse_log_entry(const struct doc *doc, struct error *err)
{
    const struct doc *first_record = doc_first(doc_get(doc, "records"));
    const char *what = doc_get(doc, "protoPayload") ? "a GKE audit log"
                       : g_str_has_prefix(doc_text_at(first_record ? first_record : doc, "category"), "kube-audit")
                           ? "an AKS audit log"
                           : NULL;
    return what && !error_at(err, doc->where, cloud_log_hint, "this is %s", what);
}
