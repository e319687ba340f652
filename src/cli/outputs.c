/* Checks an output path against every file that may be an input. */
#include "cli/outputs.h"

#include <inttypes.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cli/interruption.h"
#include "text/output_file.h"
#include "text/source.h"

static bool is_output_flag(const char *name)
{
    return g_strv_contains(NAMES("--output", "-o", "--out-config"), name);
}

/* Treats every text in `doc` as a possible input path. Settings can name files that no run reads, such as an
 * extender's certificates or another variant's trace. */
static void check_named_files(const char *path, const struct doc *doc, struct error *err)
{
    if (doc && doc->text && doc->where.line) {
        g_autofree char *folder = g_path_get_dirname(doc->where.file),
                        *beside = g_build_filename(folder, doc->text, NULL);
        output_refuse_input(path, beside, err);
    }
    if (doc && doc->text)
        output_refuse_input(path, doc->text, err);
    DOC_EACH (child, doc)
        if (!child->key || !is_output_flag(child->key))
            check_named_files(path, child, err);
}

bool outputs_check_not_input(const char *path, const struct arguments *arguments,
                             const struct experiment_runner *runner, struct error *err)
{
    if (!g_file_test(path, G_FILE_TEST_EXISTS))
        return true;
    check_named_files(path, arguments->operands, err);
    check_named_files(path, arguments->flags, err);
    check_named_files(path, arguments->scenario, err);
    FOR_EACH (variant, runner->variants) {
        check_named_files(path, (*variant)->scenario->config_doc, err);
        FOR_EACH (input, (*variant)->scenario->inputs)
            output_refuse_input(path, input->path, err);
    }
    struct stat piped, own;
    if (fstat(STDIN_FILENO, &piped) == 0 && stat(path, &own) == 0 && S_ISREG(own.st_mode) &&
        piped.st_dev == own.st_dev && piped.st_ino == own.st_ino)
        output_refuse_input(path, path, err);
    return !failed(err);
}

/* Returns the hash that a run would record for the file, or 0 if the file cannot be read. */
static uint64_t hash_of_file(const char *path)
{
    struct error unreadable = {0};
    struct source *source = source_open(path, (struct where){0}, &unreadable);
    for (size_t length = 0; source && source_take_chunk(source, &length, &unreadable);)
        continue;
    uint64_t hash = source && !failed(&unreadable) ? source_hash(source) : 0;
    source_close(source);
    return hash;
}

/* Input paths are recorded as they were typed, without the working directory. So try the likely directories: the
 * current one, the database's, and the one above that. */
static void check_recorded_path(const char *path, const char *input, const char *database, struct error *err)
{
    g_autofree char *folder = g_path_get_dirname(database), *beside = g_build_filename(folder, input, NULL),
                    *above = g_build_filename(folder, "..", input, NULL);
    if (output_is_file(path, input) || output_is_file(path, beside) || output_is_file(path, above))
        output_refuse_input(path, path, err);
}

bool outputs_check_not_recorded_input(const char *path, struct store *store, struct error *err)
{
    if (!g_file_test(path, G_FILE_TEST_IS_REGULAR) || !output_check(path, err))
        return !failed(err);
    const char *hash = FORMAT("%016" PRIx64, hash_of_file(path));
    EACH_ROW (
        row, store,
        "SELECT DISTINCT json_extract(value, '$.path'), json_extract(value, '$.xxh64') FROM runs, json_each(inputs)",
        "") {
        check_recorded_path(path, row_text(row, 0), store_path(store), err);
        if (strcmp(row_text(row, 1), hash) == 0)
            output_refuse_input(path, path, err);
    }
    /* A scenario file is not among a run's inputs, so look for it in the recorded command lines. */
    EACH_ROW (row, store, "SELECT DISTINCT command_line FROM experiments", "") {
        g_auto(GStrv) words = NULL;
        for (size_t i = 2;
             (words || g_shell_parse_argv(row_text(row, 0), NULL, &words, NULL)) && i < g_strv_length(words); i++)
            check_recorded_path(path, words[i], store_path(store), err);
    }
    return !failed(err);
}

static void say_waiting(const char *path)
{
    fprintf(stderr, "Waiting for another program, which has %s locked. Close it, or name another file.\n", path);
}

struct store *open_database(const char *path, enum store_mode mode, struct error *err)
{
    interruption_register_database(path);
    return store_open(path, mode, say_waiting, err);
}
