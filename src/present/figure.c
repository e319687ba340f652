#include "present/figure.h"

#include <glib/gstdio.h>
#include <string.h>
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
    notices_free(&figure->notices);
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

/* For a letter that no font has, gnuplot's cairo terminals draw a blot over the whole figure. */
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
            notices_add_once(&figure->notices, "font",
                             "no installed font has every letter of '%s', so the chart shows '?' for some; install "
                             "one, or write SVG",
                             original);
    }
}

const char *figure_text(struct figure *figure, const char *text)
{
    g_autofree char *valid = figure->format == FIGURE_TEX ? escape_latex(text) : g_utf8_make_valid(text, -1);
    g_autoptr(GString) shown = g_string_new(valid);
    /* gnuplot's SVG escapes every ampersand but one that seems to start a character's number. */
    if (figure->format == FIGURE_SVG)
        g_string_replace(shown, "&#x", "&#x26;#x", 0);
    else if (figure->format != FIGURE_TEX)
        replace_missing_letters(figure, shown);
    char *quoted = escape_gnuplot(shown->str);
    g_ptr_array_add(figure->strings, quoted);
    return quoted;
}

/* The scales make a point of text, and of line, the same size on paper in every format. */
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

static char *whole_script(const struct figure *figure, const char *name)
{
    GString *script = g_string_new("set encoding utf8\n");
    append_terminal(script, figure);
    /* gnuplot takes a name that starts with '|' for a command, and expands a tilde. */
    g_autofree char *relative = g_strconcat(g_ascii_isalnum(*name) ? "" : "./", name, NULL);
    g_autofree char *quoted = escape_gnuplot(relative);
    g_string_append_printf(script, "\nset output %s", quoted);
    g_string_append_printf(script, "\nX(inches) = inches / %.4f\nY(inches) = 1 - inches / %.4f\n%sunset output\n",
                           figure->width_in, figure->height_in, figure->script->str);
    return g_string_free(script, false);
}

/* Returns the path of a new, empty file, which the caller removes and frees. NULL on an error. */
static char *make_scratch_file(struct error *err)
{
    g_autoptr(GError) problem = NULL;
    g_autofree char *path = NULL;
    int file = g_file_open_tmp("podsim-XXXXXX", &path, &problem);
    if (file < 0) {
        error_system(err, "set TMPDIR to a folder that you can write to", "%s", problem->message);
        return NULL;
    }
    close(file);
    return g_canonicalize_filename(path, NULL);
}

static void run_gnuplot(const char *script, const char *folder, struct error *err)
{
    g_autoptr(GError) problem = NULL;
    g_autofree char *path = make_scratch_file(err), *complaint = NULL;
    /* If gnuplot lacks the terminal that this names, it goes on to misread the script's data. */
    g_auto(GStrv) environment = g_environ_unsetenv(g_get_environ(), "GNUTERM");
    int status = 0;
    if (!path)
        return;
    if (output_write(path, script, err) &&
        !g_spawn_sync(folder, (char *[]){"gnuplot", "--default-settings", path, NULL}, environment, G_SPAWN_SEARCH_PATH,
                      NULL, NULL, NULL, &complaint, &status, &problem))
        error_system(err, "charts need gnuplot; on Debian, install gnuplot-nox", "cannot run gnuplot: %s",
                     problem->message);
    else if (status)
        error_system(
            err, "check that the folder can be written to, and that gnuplot is 5.4 or later with its cairo terminals",
            "gnuplot failed: %s", g_strstrip(complaint));
    g_unlink(path);
}

bool figure_save(const struct figure *figure, const char *path, bool keeps_script, struct error *err)
{
    g_autofree char *folder = g_path_get_dirname(path);
    g_autofree char *name = g_path_get_basename(path);
    g_autofree char *script = whole_script(figure, name);
    g_autofree char *script_path = g_strconcat(path, ".gp", NULL);
    if (figure->format == FIGURE_PNG && figure->height_in * PNG_DOTS_PER_INCH > CAIRO_DOT_LIMIT)
        return error_at(err, (struct where){path, 0}, "write PDF or SVG, or choose fewer variants or metrics",
                        "the chart is too tall for a PNG");
    if (!output_check(path, err) || !output_make_folder(path, err))
        return false;
    if (!keeps_script || output_write(script_path, script, err))
        run_gnuplot(script, folder, err);
    return !failed(err);
}

char *figure_as_address(const struct figure *figure, struct error *err)
{
    g_autofree char *path = make_scratch_file(err), *image = NULL;
    gsize length = 0;
    if (!path)
        return NULL;
    if (figure_save(figure, path, false, err) && !g_file_get_contents(path, &image, &length, NULL))
        error_system(err, NULL, "cannot read gnuplot's image, %s", path);
    g_unlink(path);
    g_autofree char *encoded = g_base64_encode((const guchar *)image, length);
    return failed(err) ? NULL
                       : g_strconcat("data:image/", figure->format == FIGURE_SVG ? "svg+xml" : "png", ";base64,",
                                     encoded, NULL);
}
