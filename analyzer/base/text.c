#include "base/text.h"

#include "common/os/text.h"

#include <stdbool.h>
#include <string.h>

#define ELLIPSIS "..."
enum { MAX_SLIPS = 2, MAX_TYPED_BYTES = 64 };

char *text_safe(const char *text) {
  g_autofree char *valid = g_utf8_make_valid(text, -1);
  GString *safe = g_string_sized_new(strlen(valid));
  for (const char *at = valid; *at; at = g_utf8_next_char(at)) {
    gunichar character = g_utf8_get_char(at);
    if (g_unichar_isprint(character))
      g_string_append_unichar(safe, character);
    else
      g_string_append_printf(safe, character < 0x80 ? "\\x%02x" : "\\u%04x", character);
  }
  return g_string_free(safe, FALSE);
}

char *text_fit_end(const char *text, size_t columns) {
  g_autofree char *safe = text_safe(text);
  size_t length = (size_t)g_utf8_strlen(safe, -1);
  columns = MAX(columns, sizeof ELLIPSIS);
  if (length <= columns) return g_steal_pointer(&safe);
  long skipped = (long)(length - columns + strlen(ELLIPSIS));
  return g_strconcat(ELLIPSIS, g_utf8_offset_to_pointer(safe, skipped), NULL);
}

char *text_fit(const char *text, size_t columns) {
  char *safe = text_safe(text);
  columns = MAX(columns, sizeof ELLIPSIS);
  if ((size_t)g_utf8_strlen(safe, -1) > columns)
    memcpy(g_utf8_offset_to_pointer(safe, columns - strlen(ELLIPSIS)), ELLIPSIS, sizeof ELLIPSIS);
  return safe;
}

/* $'...' is the only quoting that can spell any byte without printing it. */
static char *escaped_shell_word(const char *text) {
  g_autofree char *escaped = g_strescape(text, "\"");
  GString *word = g_string_new(escaped);
  g_string_replace(word, "'", "\\'", 0);
  return g_string_free(g_string_append_c(g_string_prepend(word, "$'"), '\''), FALSE);
}

char *text_shell_word(const char *text) {
  static const char plain[] = G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_-+=./:,@%";
  if (*text && !text[strspn(text, plain)]) return g_strdup(text);
  g_autofree char *safe = text_safe(text);
  return strcmp(safe, text) == 0 ? g_shell_quote(text) : escaped_shell_word(text);
}

/* The length of what starts at `at` and only looks like brackets, or 0. */
static size_t false_brackets(const char *at) {
  static const char *const words[] = {"(anonymous namespace)",
                                      "operator()",
                                      "operator<=>",
                                      "operator<<",
                                      "operator>>",
                                      "operator->",
                                      "operator<",
                                      "operator>",
                                      "->"};
  for (size_t i = 0; i < G_N_ELEMENTS(words); i++)
    if (strncmp(at, words[i], strlen(words[i])) == 0) return strlen(words[i]);
  return 0;
}

/* Returns the place after the bracket that closes the one at `at`, or the end of the text. */
static const char *skip_brackets(const char *at) {
  size_t depth = 0;
  do {
    depth += *at == '<' || *at == '(';
    depth -= *at == '>' || *at == ')';
    at++;
    if (depth > 0) at += false_brackets(at);
  } while (*at && depth > 0);
  return at;
}

char *text_short_function(const char *function) {
  GString *name = g_string_new(NULL);
  for (const char *at = function; *at;) {
    size_t literal = false_brackets(at);
    /* A leading bracket is Rust's <Type as Trait>, which is the name itself. */
    if (literal || at == function || (*at != '<' && *at != '(')) {
      g_string_append_len(name, at, MAX(literal, 1U));
      at += MAX(literal, 1U);
      continue;
    }
    if (*at == '<') g_string_append(name, "<>");
    at = skip_brackets(at);
    if (g_str_has_prefix(at, " const")) at += strlen(" const");
  }
  g_autofree char *bytes = g_string_free(name, FALSE);
  return g_utf8_make_valid(bytes, -1);
}

const char *text_base_name(const char *path) { return path_base(path); }

/* Levenshtein's distance. `typed` is at most MAX_TYPED_BYTES long. */
static size_t count_slips(const char *typed, const char *meant) {
  size_t length = strlen(typed);
  size_t row[MAX_TYPED_BYTES + 1];
  for (size_t i = 0; i <= length; i++) row[i] = i;
  for (; *meant; meant++) {
    size_t diagonal = row[0]++;
    for (size_t i = 1; i <= length; i++) {
      size_t changed = diagonal + (g_ascii_tolower(typed[i - 1]) != g_ascii_tolower(*meant));
      diagonal = row[i];
      row[i] = MIN(changed, MIN(row[i], row[i - 1]) + 1);
    }
  }
  return row[length];
}

const char *text_nearest(const char *typed, const char *const *candidates) {
  if (!*typed || strlen(typed) > MAX_TYPED_BYTES) return NULL;
  const char *nearest = NULL;
  size_t fewest = MAX_SLIPS + 1;
  for (; *candidates; candidates++) {
    size_t slips = g_str_has_prefix(*candidates, typed) ? 1 : count_slips(typed, *candidates);
    if (slips >= fewest) continue;
    fewest = slips;
    nearest = *candidates;
  }
  return nearest;
}

char *text_dot_label(const char *text) {
  g_autofree char *safe = text_safe(text);
  GString *label = g_string_new(safe);
  g_string_replace(label, "\\", "\\\\", 0);
  g_string_replace(label, "\"", "\\\"", 0);
  g_string_replace(label, "&", "&amp;", 0);
  return g_string_free(label, FALSE);
}
