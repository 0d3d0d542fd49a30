#include "cli/record_options.h"

#include "base/error.h"
#include "base/units.h"
#include "common/settings/settings.h"

#include <string.h>
#include <unistd.h>

/* Each option only sets its variable, so the two ways to record cannot differ. */
static const struct {
  const char *option, *variable;
  bool is_size;
} variables[] = {
    {"--output", VARIABLE_OUTPUT, false},       {"-o", VARIABLE_OUTPUT, false},
    {"--no-scan", VARIABLE_NO_SCAN, false},     {"--free-stacks", VARIABLE_FREE_STACKS, false},
    {"--paused", VARIABLE_PAUSED, false},       {"--sample", VARIABLE_SAMPLE, true},
    {"--max-size", VARIABLE_MAX_SIZE, true},    {"--no-patch", VARIABLE_NO_PATCH, false},
    {"--no-python", VARIABLE_NO_PYTHON, false},
};

static gboolean set_variable(const char *option, const char *value, void *data, GError **error) {
  (void)data;
  size_t i = 0;
  while (strcmp(variables[i].option, option) != 0) i++;
  uint64_t bytes = 0;
  if (variables[i].is_size && !parse_size(value, &bytes, error)) {
    g_prefix_error(error, "%s: ", option);
    return false;
  }
  return g_setenv(variables[i].variable, value ?: "1", true);
}

bool record_options_read_keep(const char *text, uint64_t *bytes, GError **error) {
  return (*text && keep_from_text(text, bytes)) ||
         fail(error, "--keep takes `all` or a size from 1MB up, such as 256M, not '%s'", text);
}

static gboolean set_keep(const char *option, const char *value, void *data, GError **error) {
  (void)option, (void)data;
  return record_options_read_keep(value, &(uint64_t){0}, error) &&
         g_setenv(VARIABLE_KEEP, value, true);
}

#define SWITCH G_OPTION_FLAG_NO_ARG, G_OPTION_ARG_CALLBACK, set_variable
#define VALUE G_OPTION_FLAG_FILENAME, G_OPTION_ARG_CALLBACK, set_variable

const GOptionEntry record_options[] = {
    {"output", 'o', VALUE, "Record into this directory (default: heapledger.PROGRAM.PID)", "DIR"},
    {"no-scan", 0, SWITCH, "Do not scan for lost blocks at exit", NULL},
    {"no-patch", 0, SWITCH, "Leave an allocator that is built into the program unrecorded", NULL},
    {"no-python", 0, SWITCH, "Record neither Python's frames nor its small objects", NULL},
    {"free-stacks", 0, SWITCH, "Also record who freed each block", NULL},
    {"sample", 0, VALUE, "Record about one block for every BYTES allocated", "BYTES"},
    {"keep", 0, G_OPTION_FLAG_FILENAME, G_OPTION_ARG_CALLBACK, set_keep,
     "Fold old detail away to stay within this size (default: a quarter of the free space)",
     "BYTES|all"},
    {"max-size", 0, VALUE, "Stop recording when this much has been written", "BYTES"},
    {0},
};

const GOptionEntry start_options[] = {
    {"paused", 0, SWITCH, "Record no allocation until the program calls heapledger_start()", NULL},
    {0},
};

bool record_options_apply(const char *program, GError **error) {
  const char *bad = settings_read(environ, program);
  return !bad || fail(error, "cannot understand %s='%s'", bad, g_getenv(bad));
}
