/* Resolves the paths in a scenario, and walks folders for data files. */
#include "readers/load_context.h"

#include "text/foreign_file.h"

enum { FOLDER_DEPTH_LIMIT = 16 };

struct walk {
    struct read_context *in;
    struct where named_at;
    struct provenance *provenance;
    source_reader *read;
    void *context;
};

symbol setting_path(struct read_context *in, const struct doc *setting)
{
    const char *path = field_text(setting, "", in->err);
    if (!setting->where.line || g_path_is_absolute(path) || strcmp(path, "-") == 0 || !strchr(setting->where.file, '/'))
        return catalog_intern(in->catalog, path);
    g_autofree char *folder = g_path_get_dirname(setting->where.file);
    g_autofree char *joined = g_build_filename(folder, path, NULL);
    return catalog_intern(in->catalog, joined);
}

static const struct pipe_copy *find_copy(const struct catalog *catalog, symbol path)
{
    FOR_EACH (copy, catalog->pipe_copies)
        if (copy->path == path)
            return copy;
    return NULL;
}

static struct source *open_again(const struct walk *walk, const struct pipe_copy *copy)
{
    if (copy->file)
        return source_open_copy(copy->path, copy->file, walk->named_at, walk->in->err);
    error_at(walk->in->err, walk->named_at, "save it to a file, or name one version with --kubernetes",
             "'%s' has to be read a second time, but it is a pipe, and podsim could not keep a copy", copy->path);
    return NULL;
}

static void read_file(const struct walk *walk, symbol path)
{
    const struct pipe_copy *copy = find_copy(walk->in->catalog, path);
    struct source *source = copy ? open_again(walk, copy) : source_open(path, walk->named_at, walk->in->err);
    if (!source)
        return;
    bool is_new_pipe = !copy && (strcmp(path, "-") == 0 || !g_file_test(path, G_FILE_TEST_IS_REGULAR));
    if (is_new_pipe)
        source_begin_copy(source);
    /* If the file is in a format that podsim does not read, saying so helps more than the reader's own error. */
    struct error real_cause = {0};
    if (!failed(walk->in->err))
        foreign_file_describe(source, &real_cause);
    walk->read(walk->context, source);
    if (failed(walk->in->err) && failed(&real_cause))
        *walk->in->err = real_cause;
    vec_push(&walk->provenance->files, (struct input_file){path, source_hash(source)});
    if (is_new_pipe && !failed(walk->in->err))
        vec_push(&walk->in->catalog->pipe_copies, (struct pipe_copy){path, source_take_copy(source)});
    source_close(source);
}

static int compare_names(const void *a, const void *b)
{
    return strcmp(*(char *const *)a, *(char *const *)b);
}

static void read_folder(const struct walk *walk, const char *folder, int depth)
{
    g_autoptr(GError) problem = NULL;
    g_autoptr(GDir) listing = g_dir_open(folder, 0, &problem);
    if (!listing || depth > FOLDER_DEPTH_LIMIT) {
        error_at(walk->in->err, walk->named_at, "name the files themselves", "cannot read the folder '%s': %s", folder,
                 problem ? problem->message : FORMAT("it is past the limit of %d levels", FOLDER_DEPTH_LIMIT));
        return;
    }
    g_autoptr(GPtrArray) paths = g_ptr_array_new_with_free_func(g_free);
    for (const char *name; (name = g_dir_read_name(listing));)
        if (*name != '.')
            g_ptr_array_add(paths, g_build_filename(folder, name, NULL));
    g_ptr_array_sort(paths, compare_names);
    for (size_t i = 0; i < paths->len && !failed(walk->in->err); i++) {
        if (g_file_test(paths->pdata[i], G_FILE_TEST_IS_DIR))
            read_folder(walk, paths->pdata[i], depth + 1);
        else if (g_regex_match_simple(
                     "\\.(ya?ml|jsonl?|[ct]sv|swf)(\\.gz)?$|/(audit[^/]*\\.log(\\.gz)?|[0-9]{6}\\.gz)$",
                     paths->pdata[i], G_REGEX_CASELESS | G_REGEX_RAW, 0))
            read_file(walk, catalog_intern(walk->in->catalog, paths->pdata[i]));
    }
}

void read_path(struct read_context *in, const struct doc *setting, struct provenance *provenance, source_reader *read,
               void *context)
{
    struct walk walk = {in, setting->where, provenance, read, context};
    symbol path = setting_path(in, setting);
    size_t before = provenance->files.count;
    if (failed(in->err))
        return;
    if (g_file_test(path, G_FILE_TEST_IS_DIR))
        read_folder(&walk, path, 0);
    else
        read_file(&walk, path);
    if (provenance->files.count == before)
        error_at(in->err, setting->where,
                 "their names must end in .yaml, .yml, .json, .csv or .swf, with or without .gz",
                 "there are no data files in '%s'", path);
}

void read_paths(struct read_context *in, const struct doc *setting, struct provenance *provenance, source_reader *read,
                void *context)
{
    if (setting && setting->kind != DOC_LIST) {
        read_path(in, setting, provenance, read, context);
        return;
    }
    DOC_EACH (item, setting)
        read_path(in, item, provenance, read, context);
}

const char *path_stem(struct arena *arena, const char *path)
{
    g_autofree char *base = g_path_get_basename(path);
    char *suffix = strstr(base, ".y") ? strstr(base, ".y") : strstr(base, ".json");
    return arena_text(arena, base, suffix && suffix > base ? (size_t)(suffix - base) : strlen(base));
}

void provenance_free(struct provenance *provenance)
{
    vec_free(&provenance->files);
    warnings_free(&provenance->warnings);
}
