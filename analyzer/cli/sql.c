#include "base/lines.h"
#include "cli/commands.h"
#include "sql/rows.h"
#include "sql/schema.h"

#include <string.h>

static char *format_name, *script_path;

static const GOptionEntry OPTIONS[] = {
    {"format", 'f', 0, G_OPTION_ARG_FILENAME, &format_name, "How to print rows; by default a table",
     "table|csv|json"},
    {"file", 0, 0, G_OPTION_ARG_FILENAME, &script_path, "Read the query from a file; - is stdin",
     "FILE"},
    {0},
};

typedef RowSink (*RowFormat)(View *view);

static RowFormat find_format(const Request *request, GError **error) {
  static const struct {
    const char *name;
    RowFormat format;
  } formats[] = {{"table", rows_as_table}, {"csv", rows_as_csv}, {"json", rows_as_json}};
  const char *name = format_name ?: request->json ? "json" : "table";
  for (size_t i = 0; i < G_N_ELEMENTS(formats); i++) {
    if (g_ascii_strcasecmp(name, formats[i].name) != 0) continue;
    if (!request->json || formats[i].format == rows_as_json) return formats[i].format;
    fail(error, "--json contradicts --format %s", name);
    return NULL;
  }
  fail(error, "'%s' is not a format; --format takes table, csv or json", name);
  return NULL;
}

static bool read_script(char **script, GError **error) {
  size_t bytes = 0;
  const char *path = strcmp(script_path, "-") == 0 ? "/dev/stdin" : script_path;
  if (!g_file_get_contents(path, script, &bytes, error)) return false;
  if (strlen(*script) != bytes)
    return fail(error, "%s has NUL bytes; save it as UTF-8 text", script_path);
  /* Older versions of SQLite take it for part of a word. */
  if (g_str_has_prefix(*script, BYTE_ORDER_MARK)) memset(*script, ' ', strlen(BYTE_ORDER_MARK));
  return true;
}

static bool looks_like_a_query(const char *argument) {
  return !g_file_test(argument, G_FILE_TEST_EXISTS) && (!*argument || strpbrk(argument, " \t\n("));
}

/* Removes the query from among the recordings. It is usually the last argument. */
static char *take_query(GStrv arguments) {
  guint count = g_strv_length(arguments);
  for (guint i = count; i-- > 0;) {
    char *query = arguments[i];
    if (!looks_like_a_query(query)) continue;
    memmove(&arguments[i], &arguments[i + 1], (count - i) * sizeof *arguments);
    return query;
  }
  return NULL;
}

static bool run_script(const Request *request, const char *script, RowFormat format,
                       GError **error) {
  g_autoptr(Database) database =
      database_open(request->analysis, request->at_given ? &request->at : NULL, error);
  if (!database) return false;
  RowSink sink = format(request->view);
  bool done = database_run(database, script, &sink, error);
  g_free(sink.self);
  return done;
}

static bool run_sql(Request *request, GError **error) {
  RowFormat format = find_format(request, error);
  g_autofree char *script = script_path ? NULL : take_query(request->arguments);
  if (!format || (script_path && !read_script(&script, error))) return false;
  bool needs_recording = script || request->arguments[0];
  if (needs_recording && !request_open(request, (const char *const *)request->arguments, error))
    return false;
  if (script) return run_script(request, script, format, error);
  (format == rows_as_json ? schema_print_json : schema_print_text)();
  return true;
}

const Command sql_command = {
    .name = "sql",
    .summary = "Query the recording with SQLite",
    .arguments = "[RECORDING...] [QUERY]",
    .description =
        "With no QUERY it lists the tables, columns and functions. With no filter,\n"
        "`allocation` has the blocks of every heap. --at is for memory_snapshot* alone.\n\n"
        "Example:\n"
        "  heapledger sql 'SELECT sum(size), callsite_text(alloc_callsite_id, 3)\n"
        "    FROM allocation WHERE heap_id = 1 AND end_ts IS NULL\n"
        "    GROUP BY alloc_callsite_id ORDER BY 1 DESC LIMIT 10'\n",
    .flags = TAKES_JSON | TAKES_AT | TAKES_FILTER | TAKES_RECORDING | OPENS_ITSELF | TAKES_QUERY,
    .options = OPTIONS,
    .run = run_sql,
};
