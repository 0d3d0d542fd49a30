#include "sql/functions.h"

#include "base/error.h"
#include "base/units.h"
#include "sql/virtual_tables.h"
#include "tables/args.h"

const SqlFunction *const sql_functions[] = {stack_functions, moment_functions, value_functions,
                                            NULL};

typedef struct {
  const SqlFunction *function;
  Storage *storage;
  GHashTable *moments;
} Binding;

static void dispatch(sqlite3_context *context, int count, sqlite3_value **values) {
  const Binding *binding = sqlite3_user_data(context);
  for (int i = 0; i < count; i++)
    if (sqlite3_value_type(values[i]) == SQLITE_NULL) return;
  SqlCall call = {context, binding->storage, binding->moments, values, count};
  g_autoptr(GError) error = NULL;
  if (binding->function->run(&call, &error)) return;
  g_autofree char *message = g_strdup_printf("%s(): %s", binding->function->name, error->message);
  sqlite3_result_error(context, message, -1);
}

static int create(sqlite3 *database, Binding binding) {
  const SqlFunction *function = binding.function;
  int status = SQLITE_OK;
  for (int count = function->least; count <= function->most && status == SQLITE_OK; count++)
    status = sqlite3_create_function_v2(
        database, function->name, count, SQLITE_UTF8 | SQLITE_DETERMINISTIC | SQLITE_INNOCUOUS,
        g_memdup2(&binding, sizeof binding), dispatch, NULL, NULL, g_free);
  return status;
}

int sql_functions_create(sqlite3 *database, Storage *storage, GHashTable *moments) {
  int status = SQLITE_OK;
  for (const SqlFunction *const *list = sql_functions; *list; list++)
    for (const SqlFunction *function = *list; function->name && status == SQLITE_OK; function++)
      status = create(database, (Binding){function, storage, moments});
  return status;
}

static bool extract_arg(const SqlCall *call, GError **error) {
  Cell value;
  if (!args_find(call->storage, (uint64_t)call_integer(call, 0), call_text(call, 1), &value, error))
    return false;
  result_cell(call->context, value);
  return true;
}

static bool readable_bytes(const SqlCall *call, G_GNUC_UNUSED GError **error) {
  int64_t bytes = call_integer(call, 0);
  ShortText size = format_bytes(bytes < 0 ? -(uint64_t)bytes : (uint64_t)bytes);
  sqlite3_result_text(call->context, g_strconcat(bytes < 0 ? "-" : "", size.text, NULL), -1,
                      g_free);
  return true;
}

const SqlFunction value_functions[] = {
    {"extract_arg", 2, 2, extract_arg, "arg_set_id, key", "One value of a set in `args`"},
    {"format_bytes", 1, 1, readable_bytes, "bytes", "A size such as '1.50 MiB'"},
    {0},
};
