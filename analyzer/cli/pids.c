#include "cli/pids.h"

#include "base/error.h"

#include <stdint.h>

static bool add_pid(GArray *pids, const char *word, GError **error) {
  gint64 pid = 0;
  if (!g_ascii_string_to_signed(word, 10, 1, INT32_MAX, &pid, NULL))
    return fail(error, "'%s' is not a pid; for a program's name, write $(pidof NAME)", word);
  for (guint i = 0; i < pids->len; i++)
    if (g_array_index(pids, int, i) == pid) return true;
  g_array_append_val(pids, (int){(int)pid});
  return true;
}

GArray *pids_parse(const char *command, char *const *arguments, GError **error) {
  g_autoptr(GArray) pids = g_array_new(false, false, sizeof(int));
  for (; *arguments; arguments++) {
    g_auto(GStrv) words = g_strsplit_set(*arguments, " ,\t\r\n", -1);
    for (char **word = words; *word; word++)
      if (**word && !add_pid(pids, *word, error)) return NULL;
  }
  if (pids->len) return g_steal_pointer(&pids);
  fail(error, "%s needs the pid of a running process", command);
  return NULL;
}
