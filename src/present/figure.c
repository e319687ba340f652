/* Completes a figure's script for the output format, and runs gnuplot. */
#include "present/figure.h"

#include <errno.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "present/escapes.h"
#include "text/output_file.h"

#define ONE_COLUMN_IN 3.33
#define TWO_COLUMNS_IN 7.0

enum { POINTS_PER_INCH = 72, PNG_DOTS_PER_INCH = 300, CAIRO_DOT_LIMIT = 32767 };

void figure_init(struct figure *figure, enum figure_format format, enum figure_width width)
{
    *figure = (struct figure){format,
                              width == WIDTH_ONE_COLUMN ? ONE_COLUMN_IN : TWO_COLUMNS_IN,
                              0.02,
                              0,
                              g_string_new(NULL),
                              g_ptr_array_new_with_free_func(g_free)};
}

void figure_free(struct figure *figure)
{
    g_string_free(figure->script, true);
    g_ptr_array_free(figure->strings, true);
    warnings_free(&figure->warnings);
}

bool figure_is_wide(const struct figure *figure)
{
    return figure->width_in > ONE_COLUMN_IN;
}

void figure_line(struct figure *figure, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_string_append_vprintf(figure->script, format, arguments);
    va_end(arguments);
    g_string_append_c(figure->script, '\n');
}

static bool some_font_has(gunichar letter)
{
    g_autofree char *fonts = NULL;
    char *command[] = {"fc-list", (char *)FORMAT(":charset=%x", letter), "family", NULL};
    return !g_spawn_sync(NULL, command, NULL, G_SPAWN_SEARCH_PATH, NULL, NULL, &fonts, NULL, NULL, NULL) || *fonts;
}

/* Replaces each letter that no installed font has with '?'. For such a letter, gnuplot's cairo terminals would draw
 * a blot over the whole figure. */
static void replace_missing_letters(struct figure *figure, GString *text)
{
    enum { BEYOND_LATIN = 0x250 };
    g_autofree char *original = g_strdup(text->str);
    g_string_truncate(text, 0);
    for (const char *at = original; *at; at = g_utf8_next_char(at)) {
        gunichar letter = g_utf8_get_char(at);
        bool is_missing = letter >= BEYOND_LATIN && !some_font_has(letter);
        g_string_append_unichar(text, is_missing ? '?' : letter);
        if (is_missing)
            warnings_add_once(&figure->warnings, "font",
                              "no installed font has every letter of '%s', so the chart shows '?' for some; install "
                              "one, or write SVG",
                              original);
    }
}

const char *figure_text(struct figure *figure, const char *text)
{
    g_autofree char *valid = figure->format == FIGURE_TEX ? escape_latex(text) : g_utf8_make_valid(text, -1);
    g_autoptr(GString) shown = g_string_new(valid);
    /* gnuplot's SVG terminal escapes every ampersand, except one that seems to start a numeric character reference. */
    if (figure->format == FIGURE_SVG)
        g_string_replace(shown, "&#x", "&#x26;#x", 0);
    else if (figure->format != FIGURE_TEX)
        replace_missing_letters(figure, shown);
    char *quoted = escape_gnuplot(shown->str);
    g_ptr_array_add(figure->strings, quoted);
    return quoted;
}

/* The scale factors make text and lines the same size on paper in every format. */
static void append_terminal(GString *script, const struct figure *figure)
{
    double width = figure->width_in, height = figure->height_in, dots = (double)PNG_DOTS_PER_INCH / POINTS_PER_INCH;
    if (figure->format == FIGURE_PDF)
        g_string_append_printf(
            script, "set terminal pdfcairo noenhanced size %gin,%gin font 'sans,%d' fontscale 0.75 dashlength 2.5",
            width, height, FIGURE_FONT_PT);
    else if (figure->format == FIGURE_SVG)
        g_string_append_printf(
            script,
            "set terminal svg noenhanced size %.0f,%.0f dynamic font 'sans-serif,%d' linewidth 0.5 background 'white'",
            width * POINTS_PER_INCH, height * POINTS_PER_INCH, FIGURE_FONT_PT);
    else if (figure->format == FIGURE_PNG)
        g_string_append_printf(script,
                               "set terminal pngcairo noenhanced size %.0f,%.0f font 'sans,%d' fontscale %g linewidth "
                               "%g pointscale %g dashlength 2.5",
                               width * PNG_DOTS_PER_INCH, height * PNG_DOTS_PER_INCH, FIGURE_FONT_PT, 0.75 * dots,
                               0.5 * dots, dots);
    else
        g_string_append_printf(
            script,
            "set terminal cairolatex pdf colortext size %gin,%gin font ',%d' fontscale 0.75 dashlength 2.5 linewidth 2 "
            "header '\\footnotesize'",
            width, height, FIGURE_FONT_PT);
}

/* Returns the complete script, which the caller frees. It draws to the file `name`, or to standard output if that is
 * NULL. */
static char *whole_script(const struct figure *figure, const char *name)
{
    GString *script = g_string_new("set encoding utf8\n");
    append_terminal(script, figure);
    if (name) {
        /* gnuplot treats a name that starts with '|' as a command, and expands a leading tilde. */
        g_autofree char *relative = g_strconcat(g_ascii_isalnum(*name) ? "" : "./", name, NULL);
        g_autofree char *quoted = escape_gnuplot(relative);
        g_string_append_printf(script, "\nset output %s", quoted);
    }
    g_string_append_printf(script, "\nX(inches) = inches / %.4f\nY(inches) = 1 - inches / %.4f\n%sunset output\n",
                           figure->width_in, figure->height_in, figure->script->str);
    return g_string_free(script, false);
}

/* gnuplot's standard input, output and error. All three are in-memory files, so that Ctrl-C leaves nothing on disk. */
enum { SCRIPT, IMAGE, ERRORS, STREAMS };

static GBytes *contents_of(int file)
{
    g_autoptr(GMappedFile) content = g_mapped_file_new_from_fd(file, false, NULL);
    return content ? g_mapped_file_get_bytes(content) : g_bytes_new("", 0);
}

static void report_gnuplot_failure(int errors_file, struct error *err)
{
    g_autoptr(GBytes) bytes = contents_of(errors_file);
    g_autofree char *errors = g_utf8_make_valid(g_bytes_get_size(bytes) ? g_bytes_get_data(bytes, NULL) : "",
                                                (gssize)g_bytes_get_size(bytes));
    error_system(err,
                 "check that the folder can be written to, and that gnuplot is 5.4 or later with its cairo terminals",
                 "gnuplot failed: %s", g_strstrip(errors));
}

/* Returns what gnuplot wrote to its standard output, or NULL on an error. */
static GBytes *run_gnuplot(const char *script, const char *folder, struct error *err)
{
    g_autoptr(GError) problem = NULL;
    /* If GNUTERM names a terminal that gnuplot lacks, gnuplot goes on to misread the script's data. */
    g_auto(GStrv) environment = g_environ_unsetenv(g_get_environ(), "GNUTERM");
    int files[STREAMS], status = 0;
    GPid child = 0;
    for (size_t i = 0; i < STREAMS; i++)
        files[i] = memfd_create("podsim", MFD_CLOEXEC);
    if (pwrite(files[SCRIPT], script, strlen(script), 0) != (ssize_t)strlen(script))
        error_system(err, NULL, "cannot hand gnuplot its script: %s", g_strerror(errno));
    else if (!g_spawn_async_with_fds(folder, (char *[]){"gnuplot", "--default-settings", "/dev/stdin", NULL},
                                     environment, G_SPAWN_SEARCH_PATH | G_SPAWN_DO_NOT_REAP_CHILD, NULL, NULL, &child,
                                     files[SCRIPT], files[IMAGE], files[ERRORS], &problem))
        error_system(err, "charts need gnuplot; on Debian, install gnuplot-nox", "cannot run gnuplot: %s",
                     problem->message);
    else if (waitpid(child, &status, 0) < 0 || status)
        report_gnuplot_failure(files[ERRORS], err);
    GBytes *image = failed(err) ? NULL : contents_of(files[IMAGE]);
    for (size_t i = 0; i < STREAMS; i++)
        close(files[i]);
    return image;
}

static GBytes *draw_in_memory(const struct figure *figure, const char *name, struct error *err)
{
    g_autofree char *script = whole_script(figure, NULL);
    if (figure->format == FIGURE_PNG && figure->height_in * PNG_DOTS_PER_INCH > CAIRO_DOT_LIMIT)
        error_at(err, (struct where){name, 0}, "write PDF or SVG, or choose fewer variants or metrics",
                 "the chart is too tall for a PNG");
    return failed(err) ? NULL : run_gnuplot(script, NULL, err);
}

bool figure_save(const struct figure *figure, const char *path, bool keeps_script, struct error *err)
{
    g_autofree char *folder = g_path_get_dirname(path);
    g_autofree char *name = g_path_get_basename(path);
    g_autofree char *script = whole_script(figure, name);
    g_autofree char *script_path = g_strconcat(path, ".gp", NULL);
    if (!output_check(path, err) || !output_make_folder(path, err) ||
        (keeps_script && !output_write(script_path, script, err)))
        return false;
    /* A figure for LaTeX is two files, which gnuplot has to write itself. */
    g_autoptr(GBytes) image =
        figure->format == FIGURE_TEX ? run_gnuplot(script, folder, err) : draw_in_memory(figure, path, err);
    if (image && figure->format != FIGURE_TEX)
        output_write_bytes(path, g_bytes_get_data(image, NULL), g_bytes_get_size(image), err);
    return !failed(err);
}

char *figure_as_data_uri(const struct figure *figure, struct error *err)
{
    g_autoptr(GBytes) image = draw_in_memory(figure, NULL, err);
    if (!image)
        return NULL;
    g_autofree char *encoded = g_base64_encode(g_bytes_get_data(image, NULL), g_bytes_get_size(image));
    return g_strconcat("data:image/", figure->format == FIGURE_SVG ? "svg+xml" : "png", ";base64,", encoded, NULL);
}
