#include "host/environment.h"

#include "common/settings/settings.h"
#include "host/host.h"
#include "state/image.h"
#include "state/sandbox.h"

#include <string.h>

#define PRELOAD "LD_PRELOAD"
#define SEPARATORS ": "
#define VARIABLE_INJECTED VARIABLE_PREFIX "INJECTED"

enum { MAX_ADDED = 11, ADDED_NAMES_BYTES = 384 };

static bool names_recorder(const char *entry, size_t length) {
  const char *name = path_base(host.recorder_path);
  size_t name_length = strlen(name);
  if (length < name_length) return false;
  const char *tail = entry + length - name_length;
  return memcmp(tail, name, name_length) == 0 && (tail == entry || tail[-1] == '/');
}

/* Where the recorder stands in an LD_PRELOAD list, or NULL. */
static const char *find_recorder(const char *list) {
  for (const char *entry = list; entry && *entry; entry += strspn(entry, SEPARATORS)) {
    size_t length = strcspn(entry, SEPARATORS);
    if (names_recorder(entry, length)) return entry;
    entry += length;
  }
  return NULL;
}

/* What follows the entry and its separator. */
static const char *after_entry(const char *entry) {
  entry += strcspn(entry, SEPARATORS);
  return entry + (*entry != '\0');
}

/* A different directory is a new recording, as by a `heapledger record` inside this one. */
static bool needs_settings(const char *output, const char *directory) {
  const char *given = settings.given_directory;
  if (!output || !*output || this_image.joined || after_prefix(output, HANDED_PREFIX)) return true;
  if (given && given[0] != '/' && strcmp(output, given) == 0) return true;
  return directory != settings.directory && strcmp(output, settings.directory) == 0;
}

static bool has_first(const char *list, const char *library) {
  const char *rest = list ? after_prefix(list, library) : NULL;
  return rest && strcspn(rest, SEPARATORS) == 0;
}

/* Another recorder's absolute path is that of a `heapledger record` inside this one. */
static bool needs_preload(const char *list, const char *library) {
  const char *entry = find_recorder(list);
  if (!library) return entry != NULL;
  if (!entry || entry != list || *entry != '/') return true;
  bool is_lent = after_prefix(library, HANDED_PREFIX) || after_prefix(entry, HANDED_PREFIX);
  return is_lent && !has_first(list, library);
}

EnvironmentPlan environment_plan(char *const *chosen, const char *library, const char *directory) {
  const char *list = variable_value(chosen, PRELOAD);
  return (EnvironmentPlan){
      .chosen = chosen,
      .library = library,
      .directory = directory,
      .needs_settings =
          library && needs_settings(variable_value(chosen, VARIABLE_OUTPUT), directory),
      .needs_preload = needs_preload(list, library),
      .needs_no_patch = library && (settings.no_patch || sandbox_forbids_helpers()) &&
                        (this_image.joined || !variable_value(chosen, VARIABLE_NO_PATCH)),
      .was_cleared = library && !find_recorder(list)};
}

static size_t count_variables(char *const *environment) {
  size_t count = 0;
  while (environment && environment[count]) count++;
  return count;
}

static size_t added_bytes(const EnvironmentPlan *plan) {
  return ADDED_NAMES_BYTES + strlen(plan->directory) + strlen(plan->library ?: "") +
         strlen(variable_value(plan->chosen, PRELOAD) ?: "");
}

size_t environment_words(const EnvironmentPlan *plan) {
  if (!plan_changes(plan)) return 1;
  return count_variables(plan->chosen) + MAX_ADDED + 1 + added_bytes(plan) / sizeof(char *) + 1;
}

/* Variables are written one after another, each with its NUL. */
static void end_variable(Text *text) { text_add_bytes(text, "", 1); }

static void add_number(Text *text, const char *assignment, uint64_t value) {
  if (!value) return;
  text_add(text, assignment);
  text_add_number(text, value, 10);
  end_variable(text);
}

static void add_settings(Text *text, const char *directory) {
  text_add(text, VARIABLE_OUTPUT "=");
  text_add(text, directory);
  end_variable(text);
  add_number(text, VARIABLE_NO_SCAN "=", settings.no_scan);
  add_number(text, VARIABLE_NO_PYTHON "=", settings.no_python);
  add_number(text, VARIABLE_FREE_STACKS "=", settings.free_stacks);
  add_number(text, VARIABLE_PAUSED "=", settings.paused);
  add_number(text, VARIABLE_SAMPLE "=", settings.sample_bytes);
  add_number(text, VARIABLE_SAMPLE_SEED "=", settings.sample_seed);
  add_number(text, VARIABLE_MAX_SIZE "=", settings.max_bytes);
}

static void add_preload(Text *text, const EnvironmentPlan *plan) {
  const char *list = variable_value(plan->chosen, PRELOAD) ?: "";
  const char *entry = find_recorder(list);
  const char *rest = entry ? after_entry(entry) : list;
  text_add(text, PRELOAD "=");
  size_t before = entry ? (size_t)(entry - list) : 0;
  if (before && !*rest) before--; /* Its separator. */
  text_add(text, plan->library ?: "");
  text_add(text, plan->library && (before || *rest) ? ":" : "");
  text_add_bytes(text, list, before);
  text_add(text, rest);
  end_variable(text);
}

static Text added_variables(const EnvironmentPlan *plan, char *memory) {
  Text text = text_in(memory, added_bytes(plan));
  if (plan->needs_settings) add_settings(&text, plan->directory);
  if (plan->needs_preload) add_preload(&text, plan);
  add_number(&text, VARIABLE_NO_PATCH "=", plan->needs_no_patch);
  add_number(&text, VARIABLE_INJECTED "=", plan->was_cleared);
  return text;
}

static bool is_replaced(const EnvironmentPlan *plan, const char *variable) {
  const char *stale = this_image.joined ? VARIABLE_PREFIX : VARIABLE_OUTPUT "=";
  return (plan->needs_settings && after_prefix(variable, stale)) ||
         (plan->needs_preload && after_prefix(variable, PRELOAD "="));
}

char *const *environment_build(const EnvironmentPlan *plan, char **memory) {
  if (!plan_changes(plan)) return plan->chosen;
  size_t count = count_variables(plan->chosen);
  char **next = memory;
  for (size_t i = 0; i < count; i++)
    if (!is_replaced(plan, plan->chosen[i])) *next++ = plan->chosen[i];
  Text added = added_variables(plan, (char *)(memory + count + MAX_ADDED + 1));
  for (char *variable = added.start; *variable; variable += strlen(variable) + 1)
    *next++ = variable;
  *next = NULL;
  return memory;
}

static void add_quoted(Text *text, const char *word) {
  text_add(text, " '");
  for (; *word; word++)
    if (*word == '\'')
      text_add(text, "'\\''");
    else
      text_add_bytes(text, word, 1);
  text_add(text, "'");
}

size_t environment_command_bytes(const EnvironmentPlan *plan, const char *command) {
  return sizeof "'\\''" * (added_bytes(plan) + strlen(command));
}

void environment_add_command(const EnvironmentPlan *plan, const char *command, Text *text) {
  char memory[added_bytes(plan)];
  Text added = added_variables(plan, memory);
  text_add(text, "export");
  for (char *variable = added.start; *variable; variable += strlen(variable) + 1)
    add_quoted(text, variable);
  text_add(text, "; exec /bin/sh -c");
  add_quoted(text, command);
  text_add(text, " sh");
}

/* Returns whether anything is left of the list. */
static bool remove_recorder(char *list) {
  char *entry = (char *)find_recorder(list);
  if (entry) memmove(entry, after_entry(entry), strlen(after_entry(entry)) + 1);
  return *list != '\0';
}

void environment_withdraw(void) {
  char *list = (char *)variable_value(environ, PRELOAD);
  if (list) remove_recorder(list);
}

void environment_hide_injected(void) {
  if (!variable_value(environ, VARIABLE_INJECTED)) return;
  char **kept = environ;
  char **variable = environ;
  for (; *variable; variable++) {
    char *list = (char *)after_prefix(*variable, PRELOAD "=");
    if (list ? remove_recorder(list) : !after_prefix(*variable, VARIABLE_PREFIX))
      *kept++ = *variable;
  }
  while (kept < variable) *kept++ = NULL;
}
