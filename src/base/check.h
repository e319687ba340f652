/* Assertions. */
#pragma once

/* Assertions catch podsim's mistakes, never the user's. They stay on in release builds: a wrong figure is worse than
 * a crash. */
#define CHECK(condition) ((condition) ? (void)0 : check_failed(__FILE__, __LINE__, #condition))

_Noreturn void check_failed(const char *file, int line, const char *condition);
