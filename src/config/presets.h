/* Built-in configurations, whose names can be given wherever a configuration file is expected. */
#pragma once

struct preset {
    const char *name, *summary, *yaml;
};

/* Ends with a NULL name. */
extern const struct preset presets[];

/* NULL if there is none of that name. */
const struct preset *preset_named(const char *name);
