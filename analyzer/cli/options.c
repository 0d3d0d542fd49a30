#include "cli/options.h"

#include "base/text.h"

#include <errno.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

/* GOption wants a place for each value. These are the ones that are not the request's as typed. */
static struct {
  gboolean json, full_stacks;
  char *format, *at, *limit, *pid, *rules, *min_size, *max_size;
  GStrv programs, skipped_programs;
  char **wrappers;
  FilterOptions filter;
  SymbolOptions symbols;
} typed;

#define TEXT(name, place, help, what)                                                              \
  { name, 0, 0, G_OPTION_ARG_FILENAME, place, help, what }
#define TEXTS(name, place, help, what)                                                             \
  { name, 0, 0, G_OPTION_ARG_FILENAME_ARRAY, place, help, what }
#define SWITCH(name, place, help)                                                                  \
  { name, 0, 0, G_OPTION_ARG_NONE, place, help, NULL }

static const GOptionEntry json_options[] = {SWITCH("json", &typed.json, "Print JSON"), {0}};

static const GOptionEntry format_options[] = {
    TEXT("format", &typed.format, "How to print it; markdown is for a pull request",
         "text|json|markdown"),
    {0}};

static const GOptionEntry at_options[] = {
    TEXT("at", &typed.at, "peak, end, a time such as 1.5s, a mark's name, snapshot:N or event:N",
         "MOMENT"),
    {0}};

static const GOptionEntry limit_options[] = {
    TEXT("limit", &typed.limit, "Show this many of a list; 0 shows all", "N"),
    SWITCH("full-stacks", &typed.full_stacks, "Show every frame, with whole names and paths"),
    {0}};

static const GOptionEntry filter_entries[] = {
    TEXT("heap", &typed.filter.heap, "malloc, pymalloc, mmap, stacks, a declared heap, or all",
         "NAME"),
    TEXT("thread", &typed.filter.thread, "Only blocks from this tid, or threads so named",
         "PATTERN"),
    TEXT("category", &typed.filter.category, "Only blocks in or below this category", "PATH"),
    TEXT("function", &typed.filter.function, "Only blocks with such a function on their stack",
         "PATTERN"),
    TEXT("min-size", &typed.min_size, "Only blocks of at least this size", "BYTES"),
    TEXT("max-size", &typed.max_size, "Only blocks of at most this size", "BYTES"),
    {0}};

static const GOptionEntry recording_options[] = {
    TEXT("pid", &typed.pid, "Only this process; N.2 is its second image, after an exec", "N"),
    TEXTS("program", &typed.programs, "Only processes of this name; may be repeated", "NAME"),
    TEXTS("skip-program", &typed.skipped_programs, "All but those of this name; may be repeated",
          "NAME"),
    TEXT("rules", &typed.rules, "Put blocks in categories by these rules", "FILE"),
    {"wrapper", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &typed.wrappers,
     "Name sites by the callers of such a function", "PATTERN"},
    TEXT("sysroot", &typed.symbols.sysroot, "Look for the recorded binaries under here first",
         "DIR"),
    TEXTS("debug-dir", &typed.symbols.debug_dirs, "Also look here for binaries and debug files",
          "DIR"),
    SWITCH("debuginfod", &typed.symbols.debuginfod,
           "Ask the servers in DEBUGINFOD_URLS for symbols"),
    {0}};

static const struct {
  CommandFlags flag;
  const GOptionEntry *entries;
} groups[] = {{TAKES_JSON, json_options},     {TAKES_MARKDOWN, format_options},
              {TAKES_AT, at_options},         {TAKES_LIMIT, limit_options},
              {TAKES_FILTER, filter_entries}, {TAKES_RECORDING, recording_options}};

/* The command's own options come first. */
static GPtrArray *tables_of(const Command *command) {
  GPtrArray *tables = g_ptr_array_new();
  if (command->options) g_ptr_array_add(tables, (void *)command->options);
  for (size_t i = 0; i < G_N_ELEMENTS(groups); i++)
    if (command->flags & groups[i].flag) g_ptr_array_add(tables, (void *)groups[i].entries);
  return tables;
}

/* GOption's message ends with the option as it was typed. */
static void suggest_option(const GPtrArray *tables, GError **error) {
  const char *dashes = strstr((*error)->message, "--");
  if (!g_error_matches(*error, G_OPTION_ERROR, G_OPTION_ERROR_UNKNOWN_OPTION) || !dashes) return;
  g_autofree char *name = g_strndup(dashes + 2, strcspn(dashes + 2, "="));
  g_autoptr(GPtrArray) names = g_ptr_array_new();
  for (guint i = 0; i < tables->len; i++)
    for (const GOptionEntry *entry = tables->pdata[i]; entry->long_name; entry++)
      g_ptr_array_add(names, (void *)entry->long_name);
  g_ptr_array_add(names, NULL);
  const char *nearest = text_nearest(name, (const char *const *)names->pdata);
  g_clear_error(error);
  if (nearest)
    fail(error, "'--%s' is not an option of this command. Did you mean '--%s'?", name, nearest);
  else
    fail(error, "'--%s' is not an option of this command; --help lists them", name);
}

static bool read_value(const char *option, const char *text,
                       bool (*parse)(const char *, uint64_t *, GError **), uint64_t *value,
                       GError **error) {
  if (!text || parse(text, value, error)) return true;
  g_prefix_error(error, "%s: ", option);
  return false;
}

static bool parse_pid(const char *text, AnalysisOptions *options, GError **error) {
  g_auto(GStrv) parts = g_strsplit(text, ".", 2);
  uint64_t pid = 0, image = 0;
  if (!parts[0] || !g_ascii_string_to_unsigned(parts[0], 10, 1, UINT32_MAX, &pid, NULL) ||
      (parts[1] && !g_ascii_string_to_unsigned(parts[1], 10, 1, UINT32_MAX, &image, NULL)))
    return fail(error, "--pid: '%s' is not a pid", text);
  options->pid = (uint32_t)pid;
  options->image = (uint32_t)image;
  return true;
}

static void spell_value(GPtrArray *spelled, const GOptionEntry *entry, const char *value) {
  if (!value) return;
  g_autofree char *word = text_shell_word(value);
  g_ptr_array_add(spelled, g_strdup_printf("--%s %s", entry->long_name, word));
}

/* Switches are left out: --debuginfod, which uses the network, is for the user to give. */
static void spell_values(GPtrArray *spelled, const GOptionEntry *entries) {
  for (const GOptionEntry *entry = entries; entry->long_name; entry++) {
    if (entry->arg == G_OPTION_ARG_FILENAME) spell_value(spelled, entry, *(char **)entry->arg_data);
    if (entry->arg != G_OPTION_ARG_FILENAME_ARRAY) continue;
    for (char **value = *(char ***)entry->arg_data; value && *value; value++)
      spell_value(spelled, entry, *value);
  }
}

static GStrv spell_selection(void) {
  GPtrArray *spelled = g_ptr_array_new();
  spell_values(spelled, recording_options);
  spell_values(spelled, filter_entries);
  g_ptr_array_add(spelled, NULL);
  return (GStrv)g_ptr_array_free(spelled, FALSE);
}

static bool read_format(Request *request, GError **error) {
  const char *format = typed.format ?: typed.json ? "json" : "text";
  request->json = g_ascii_strcasecmp(format, "json") == 0;
  request->markdown = g_ascii_strcasecmp(format, "markdown") == 0;
  if (!request->json && !request->markdown && g_ascii_strcasecmp(format, "text") != 0)
    return fail(error, "--format takes text, json or markdown, not '%s'", format);
  return request->json || !typed.json || fail(error, "--json cannot go with --format %s", format);
}

/* A pipe can be read only once, and some commands open several analyses. */
static bool make_rereadable(char **path, GError **error) {
  struct stat status;
  if (!*path || stat(*path, &status) != 0 || !S_ISFIFO(status.st_mode)) return true;
  g_autofree char *text = NULL;
  gsize size = 0;
  if (!g_file_get_contents(*path, &text, &size, error)) return false;
  int copy = memfd_create("typed", MFD_CLOEXEC);
  if (copy < 0 || write(copy, text, size) != (ssize_t)size)
    return fail(error, "cannot keep '%s': %s", *path, g_strerror(errno));
  g_free(*path);
  *path = g_strdup_printf("/dev/fd/%d", copy);
  return true;
}

static bool keep_piped_files(const Command *command, GError **error) {
  for (const GOptionEntry *entry = command->options; entry && entry->long_name; entry++) {
    char **paths = g_str_equal(entry->long_name, "suppressions") ? *(GStrv *)entry->arg_data : NULL;
    for (; paths && *paths; paths++)
      if (!make_rereadable(paths, error)) return false;
  }
  return make_rereadable(&typed.rules, error);
}

static bool interpret(Request *request, GError **error) {
  uint64_t max_size = 0;
  if (!read_format(request, error) ||
      !read_value("--limit", typed.limit, parse_count, &request->limit, error) ||

      !read_value("--min-size", typed.min_size, parse_size, &typed.filter.min_size, error) ||
      !read_value("--max-size", typed.max_size, parse_size, &max_size, error) ||
      (typed.at && !moment_parse(typed.at, &request->at, error)))
    return false;
  typed.filter.size_limit = typed.max_size ? max_size + 1 : 0;

  request->full_stacks = typed.full_stacks;
  request->at_given = typed.at != NULL;
  request->at_text = typed.at;
  request->selection = spell_selection();
  request->options = (AnalysisOptions){.rules = typed.rules,
                                       typed.filter,
                                       typed.symbols,
                                       typed.programs,
                                       typed.skipped_programs,
                                       .wrappers = typed.wrappers};
  return !typed.pid || parse_pid(typed.pid, &request->options, error);
}

/* No option's name has a line's end in it. */
static void skip_opening_comments(char **words) {
  for (; *words; words++) {
    char *line_end = g_str_has_prefix(*words, "--") ? strchr(*words, '\n') : NULL;
    if (line_end) *words = line_end;
  }
}

bool options_parse(const Command *command, Request *request, int argc, char **argv,
                   GError **error) {
  g_autoptr(GOptionContext) context = g_option_context_new(command->arguments ?: "[RECORDING...]");
  g_option_context_set_summary(context, command->summary);
  g_option_context_set_description(context, command->description);
  g_autoptr(GPtrArray) tables = tables_of(command);
  for (guint i = 0; i < tables->len; i++)
    g_option_context_add_main_entries(context, tables->pdata[i], NULL);
  const GOptionEntry rest[] = {
      {G_OPTION_REMAINING, 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &request->arguments, NULL, NULL},
      {0}};
  g_option_context_add_main_entries(context, rest, NULL);

  g_autofree char **words = g_memdup2(argv, ((size_t)argc + 1) * sizeof *argv);
  if (command->flags & TAKES_QUERY) skip_opening_comments(words);
  char **left = words;
  bool parsed = g_option_context_parse(context, &argc, &left, error);
  if (!request->arguments) request->arguments = g_new0(char *, 1);
  if (!parsed) suggest_option(tables, error);
  return parsed && keep_piped_files(command, error) && interpret(request, error);
}

static void clear_entry(const GOptionEntry *entry) {
  switch (entry->arg) {
  case G_OPTION_ARG_STRING:
  case G_OPTION_ARG_FILENAME: g_clear_pointer((char **)entry->arg_data, g_free); break;
  case G_OPTION_ARG_STRING_ARRAY:
  case G_OPTION_ARG_FILENAME_ARRAY: g_clear_pointer((char ***)entry->arg_data, g_strfreev); break;
  case G_OPTION_ARG_NONE: *(gboolean *)entry->arg_data = false; break;
  default: break;
  }
}

void options_clear(const Command *command, Request *request) {
  g_autoptr(GPtrArray) tables = tables_of(command);
  for (guint i = 0; i < tables->len; i++)
    for (const GOptionEntry *entry = tables->pdata[i]; entry->long_name; entry++)
      clear_entry(entry);
  memset(&typed, 0, sizeof typed);
  g_strfreev(request->arguments);
  g_strfreev(request->selection);
}
