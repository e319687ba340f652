/* The cluster's state over the window. */
#include "present/charts/chart.h"

enum { PANELS = 3 };

static void draw(const struct chart_request *request, struct figure *figure, struct error *err)
{
    const struct experiment *experiment = request->experiment;
    const struct stored_run *run = &experiment->variants.items[0].runs.items[0];
    double end_s = MAX(run->metrics.values[METRIC_WINDOW], 1);
    struct time_unit unit = time_unit_for(end_s);
    figure_line(figure, "$samples << END");
    EACH_ROW (row, experiment->store,
              "SELECT time_s, 100 * cpu_allocation, 100 * memory_allocation, 100 * gpu_allocation, pods_running, "
              "pods_pending, nodes_used, nodes_up FROM samples WHERE run_id = ? AND time_s <= ?",
              "id", run->id, end_s)
        figure_line(figure, "%g %g %g %g %g %g %g %g", row_number(row, 0) / unit.length_s, row_number(row, 1),
                    row_number(row, 2), row_number(row, 3), row_number(row, 4), row_number(row, 5), row_number(row, 6),
                    row_number(row, 7));
    figure_line(figure, "END");
    figure->height_in = 4.2;
    figure_line(
        figure,
        "set multiplot layout %d,1\nset lmargin 9\nset xrange [0:%g]\nset yrange [0:1<*]\nset key above horizontal",
        PANELS, end_s / unit.length_s);
    figure_line(figure, "set ylabel %s", figure_text(figure, "Allocated (%)"));
    figure_line(
        figure, "plot $samples using 1:2 with steps ls 1 title 'CPU', '' using 1:3 with steps ls 2 title 'Memory'%s",
        run->metrics.values[METRIC_GPU_ALLOCATION_PEAK] > 0 ? ", '' using 1:4 with steps ls 3 title 'GPU'" : "");
    figure_line(figure, "set ylabel 'Pods'\nplot $samples using 1:5 with steps ls 1 title 'Running', '' using 1:6 with "
                        "steps ls 2 title 'Pending'");
    figure_line(figure,
                "set ylabel 'Nodes'\nset xlabel 'Time (%s)'\nplot $samples using 1:7 with steps ls 1 title 'Used', '' "
                "using 1:8 with steps ls 2 title 'Up'\nunset multiplot",
                unit.name);
}

const struct chart chart_timeline = {"timeline", "allocation, pods and nodes over time", draw};
