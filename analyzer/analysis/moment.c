#include "analysis/moment.h"

#include "base/error.h"
#include "base/text.h"
#include "base/units.h"

#include <inttypes.h>
#include <string.h>

static bool parse_ordinal(const char *text, uint64_t *number) {
  guint64 value = 0;
  if (!g_ascii_string_to_unsigned(text, 10, 1, UINT64_MAX, &value, NULL)) return false;
  *number = value;
  return true;
}

static Moment mark_called(const char *text) {
  static GStringChunk *names; /* Not g_intern_string(), which leaks its table as that grows. */
  Moment mark = {.kind = MOMENT_MARK, .value = 1};
  g_autofree char *name = g_strdup(text);
  char *hash = strrchr(name, '#');
  if (hash && parse_ordinal(hash + 1, &mark.value)) *hash = '\0';
  if (!names) names = g_string_chunk_new(strlen(name) + 1);
  mark.name = g_string_chunk_insert_const(names, name);
  return mark;
}

static const char *after_word(const char *text, const char *word) {
  return g_ascii_strncasecmp(text, word, strlen(word)) == 0 ? text + strlen(word) : NULL;
}

bool moment_parse(const char *text, Moment *moment, GError **error) {
  static const char *const words[] = {
      [MOMENT_END] = "end", [MOMENT_START] = "start", [MOMENT_PEAK] = "peak"};
  for (*moment = (Moment){0}; moment->kind < G_N_ELEMENTS(words); moment->kind++)
    if (g_ascii_strcasecmp(text, words[moment->kind]) == 0) return true;
  if (!*text)
    return fail(error, "a moment is peak, end, a time such as 1.5s, a mark or snapshot:N");

  const char *number = after_word(text, "event:");
  moment->kind = MOMENT_POSITION;
  if (number && parse_ordinal(number, &moment->value)) return true;
  number = after_word(text, "snapshot:");
  moment->kind = number ? MOMENT_SNAPSHOT : MOMENT_TIME;
  if (number)
    return parse_ordinal(number, &moment->value) ||
           fail(error, "'%s' needs a number from 1, as in snapshot:1", text);
  if (!parse_duration(text, &moment->value, NULL))
    *moment = mark_called(after_word(text, "mark:") ?: text);
  return true;
}

char *moment_describe(const Moment *moment) {
  switch (moment->kind) {
  case MOMENT_END: return g_strdup("the end");
  case MOMENT_START: return g_strdup("the start");
  case MOMENT_PEAK: return g_strdup("the peak");
  case MOMENT_TIME: return g_strdup(format_duration(moment->value).text);
  case MOMENT_SNAPSHOT: return g_strdup_printf("snapshot %" PRIu64, moment->value);
  case MOMENT_POSITION: return g_strdup_printf("event %s", format_count(moment->value).text);
  default: break;
  }
  g_autofree char *name = text_safe(moment->name);
  return g_strdup_printf(moment->value > 1 ? "mark '%s' #%" PRIu64 : "mark '%s'", name,
                         moment->value);
}
