/* Describes a scenario file as a JSON Schema, for editors and validators. */
#pragma once

#include <stdio.h>

/* Prints the schema, in draft 7, with one line for each key. */
void json_schema_print(FILE *out);
