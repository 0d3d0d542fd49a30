#include "base/json_out.h"

#include "base/memory.h"

#include <glib.h>
#include <inttypes.h>

/* Members of the top object, and of the lists in it, get a line each. */
enum { DEPTH_WITH_LINES = 2, REAL_DIGITS = 15 };

static void begin_value(JsonOut *out, const char *key) {
  if (out->needs_comma) fputc_unlocked(',', out->file);
  out->needs_comma = true;
  if (out->depth > 0 && out->depth <= DEPTH_WITH_LINES)
    fprintf(out->file, "\n%*s", (int)out->depth * 2, "");
  if (!key) return;
  fputc_unlocked('"', out->file);
  fputs_unlocked(key, out->file);
  fputs_unlocked("\": ", out->file);
}

static void open_container(JsonOut *out, const char *key, const char *brackets) {
  g_assert(out->depth < JSON_OUT_MAX_DEPTH);
  begin_value(out, key);
  fputc_unlocked(brackets[0], out->file);
  out->closers[out->depth++] = brackets[1];
  out->needs_comma = false;
}

void json_out_object(JsonOut *out, const char *key) { open_container(out, key, "{}"); }

void json_out_array(JsonOut *out, const char *key) { open_container(out, key, "[]"); }

void json_out_close(JsonOut *out) {
  if (--out->depth < DEPTH_WITH_LINES && out->needs_comma)
    fprintf(out->file, "\n%*s", (int)out->depth * 2, "");
  fputc_unlocked(out->closers[out->depth], out->file);
  out->needs_comma = out->depth > 0;
  if (out->depth == 0) fputc_unlocked('\n', out->file);
}

void json_out_encoded(JsonOut *out, const char *key, const char *encoded) {
  begin_value(out, key);
  fputs_unlocked(encoded, out->file);
}

void json_out_unsigned(JsonOut *out, const char *key, uint64_t value) {
  /* Only a damaged recording has more, and many readers refuse it. */
  json_out_signed(out, key, (int64_t)MIN(value, INT64_MAX));
}

void json_out_signed(JsonOut *out, const char *key, int64_t value) {
  begin_value(out, key);
  fprintf(out->file, "%" PRId64, value);
}

void json_out_bool(JsonOut *out, const char *key, bool value) {
  json_out_encoded(out, key, value ? "true" : "false");
}

/* jansson escapes only the controls below the space. */
static bool has_raw_controls(const char *encoded) {
  for (const char *at = encoded; *at; at = g_utf8_next_char(at))
    if ((guchar)*at > 0x7f && !g_unichar_isprint(g_utf8_get_char(at))) return true;
  return false;
}

char *json_encode(const json_t *value) {
  size_t flags = JSON_ENCODE_ANY | JSON_COMPACT | JSON_REAL_PRECISION(REAL_DIGITS);
  char *encoded = json_dumps(value, flags);
  if (!encoded) memory_exhausted();
  if (!has_raw_controls(encoded)) return encoded;
  free(encoded);
  return json_dumps(value, flags | JSON_ENSURE_ASCII);
}

void json_out_value(JsonOut *out, const char *key, json_t *value) {
  char *encoded = json_encode(value ? value : json_null());
  json_out_encoded(out, key, encoded);
  free(encoded);
  json_decref(value);
}

void json_out_real(JsonOut *out, const char *key, double value) {
  json_out_value(out, key, json_real(value));
}

void json_out_string(JsonOut *out, const char *key, const char *value) {
  json_out_value(out, key, json_from_text(value));
}

json_t *json_from_text(const char *text) {
  if (!text) return json_null();
  g_autofree char *valid = g_utf8_make_valid(text, -1);
  return json_string_nocheck(valid);
}
