#include "base/warnings.h"

#include <string.h>

enum { SHOWN_OF_A_KIND = 5 };

typedef struct {
  const char *format;
  GPtrArray *sentences; /* Owned by `seen`. */
} Kind;

struct Warnings {
  GArray *kinds;
  GHashTable *seen;
};

Warnings *warnings_new(void) {
  Warnings *warnings = g_new(Warnings, 1);
  warnings->kinds = g_array_new(FALSE, FALSE, sizeof(Kind));
  warnings->seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
  return warnings;
}

void warnings_free(Warnings *warnings) {
  for (guint i = 0; i < warnings->kinds->len; i++)
    g_ptr_array_unref(g_array_index(warnings->kinds, Kind, i).sentences);
  g_array_unref(warnings->kinds);
  g_hash_table_unref(warnings->seen);
  g_free(warnings);
}

static GPtrArray *sentences_like(Warnings *warnings, const char *format) {
  for (guint i = 0; i < warnings->kinds->len; i++) {
    const Kind *kind = &g_array_index(warnings->kinds, Kind, i);
    if (strcmp(kind->format, format) == 0) return kind->sentences;
  }
  Kind kind = {format, g_ptr_array_new()};
  g_array_append_val(warnings->kinds, kind);
  return kind.sentences;
}

void warnings_add(Warnings *warnings, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  g_autofree char *sentence = g_strdup_vprintf(format, arguments);
  va_end(arguments);
  if (g_hash_table_contains(warnings->seen, sentence)) return;
  g_ptr_array_add(sentences_like(warnings, format), sentence);
  g_hash_table_add(warnings->seen, g_steal_pointer(&sentence));
}

static void list_kind(GPtrArray *list, const Kind *kind) {
  guint count = kind->sentences->len;
  /* Sentences that are passed on whole have nothing in common. */
  gboolean alike = strcmp(kind->format, "%s") != 0;
  guint shown = alike && count > SHOWN_OF_A_KIND + 1 ? SHOWN_OF_A_KIND : count;
  for (guint i = 0; i < shown; i++) g_ptr_array_add(list, g_strdup(kind->sentences->pdata[i]));
  if (shown < count)
    g_ptr_array_add(list, g_strdup_printf("There are %u more like that.", count - shown));
}

GStrv warnings_list(const Warnings *warnings) {
  GPtrArray *list = g_ptr_array_new();
  for (guint i = 0; i < warnings->kinds->len; i++)
    list_kind(list, &g_array_index(warnings->kinds, Kind, i));
  g_ptr_array_add(list, NULL);
  return (GStrv)g_ptr_array_free(list, FALSE);
}
