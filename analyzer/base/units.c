#include "base/units.h"

#include "base/error.h"
#include "common/settings/size.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

typedef struct {
  const char *name;
  uint64_t scale;
} Unit;

#define KIB UINT64_C(1024)
#define THOUSAND UINT64_C(1000)

static const Unit byte_units[] = {{"B", 1},           {"KiB", KIB},       {"MiB", KIB << 10},
                                  {"GiB", KIB << 20}, {"TiB", KIB << 30}, {"PiB", KIB << 40},
                                  {NULL, 0}};
static const Unit count_units[] = {
    {"", 1}, {"k", THOUSAND}, {"M", THOUSAND * 1000}, {"G", THOUSAND * 1000000}, {NULL, 0}};
static const Unit time_units[] = {{"ns", 1},
                                  {"us", THOUSAND},
                                  {"ms", THOUSAND * 1000},
                                  {"s", NS_PER_SECOND},
                                  {"min", 60 * NS_PER_SECOND},
                                  {"h", 3600 * NS_PER_SECOND},
                                  {"d", 86400 * NS_PER_SECOND},
                                  {NULL, 0}};

/* Three significant digits in the largest unit that the value reaches once rounded. */
static ShortText format_scaled(uint64_t value, const Unit *unit) {
  while (unit[1].name && value >= unit[1].scale - unit->scale / 2) unit++;
  double scaled = (double)value / (double)unit->scale;
  int decimals = unit->scale == 1 || scaled >= 99.95 ? 0 : scaled >= 9.995 ? 1 : 2;
  ShortText result;
  snprintf(result.text, sizeof result.text, "%.*f %s", decimals, scaled, unit->name);
  return result;
}

ShortText format_bytes(uint64_t bytes) { return format_scaled(bytes, byte_units); }

ShortText format_duration(uint64_t ns) {
  return ns ? format_scaled(ns, time_units) : (ShortText){"0 s"};
}

ShortText format_count(uint64_t count) {
  ShortText digits;
  ShortText result = {""};
  int length = snprintf(digits.text, sizeof digits.text, "%" PRIu64, count);
  char *out = result.text;
  for (int i = 0; i < length; i++) {
    if (i > 0 && (length - i) % 3 == 0) *out++ = ',';
    *out++ = digits.text[i];
  }
  return result;
}

ShortText format_plural(uint64_t count, const char *noun) {
  const char *ending = count == 1 ? "" : g_str_has_suffix(noun, "s") ? "es" : "s";
  ShortText result;
  g_snprintf(result.text, sizeof result.text, "%s %s%s", format_count(count).text, noun, ending);
  return result;
}

ShortText format_percent(uint64_t part, uint64_t whole) {
  double percent = whole ? 100.0 * (double)part / (double)whole : 0;
  if (percent > 0 && percent < 0.05) return (ShortText){"<0.1%"};
  bool near_an_end = (percent > 0 && percent < 9.95) || (percent >= 99.5 && percent < 99.95);
  ShortText result;
  snprintf(result.text, sizeof result.text, "%.*f%%", near_an_end, percent);
  return result;
}

/* Digits with an optional fraction, then one of the units. The result is rounded. */
static bool parse_scaled(const char *text, const Unit *units, uint64_t *value) {
  g_autoptr(GRegex) form = g_regex_new(
      "^\\s*(\\d+\\.?\\d*|\\.\\d+|[1-9]\\d{0,2}(?:,\\d{3}){2,}|[1-9]\\d{0,2},\\d{3}(?=\\s*$))"
      "\\s*([a-z]*)\\s*$",
      G_REGEX_CASELESS | G_REGEX_RAW, 0, NULL);
  g_autoptr(GMatchInfo) match = NULL;
  if (!g_regex_match(form, text, 0, &match)) return false;
  g_auto(GStrv) parts = g_match_info_fetch_all(match);
  g_autoptr(GString) number = g_string_new(parts[1]);
  g_string_replace(number, ",", "", 0);
  while (units->name && g_ascii_strcasecmp(units->name, parts[2]) != 0) units++;
  long double scaled = strtold(number->str, NULL) * units->scale + 0.5L;
  if (!units->name || scaled > (long double)INT64_MAX) return false;
  *value = (uint64_t)scaled;
  return true;
}

bool parse_size(const char *text, uint64_t *bytes, GError **error) {
  return size_from_text(text, bytes) ||
         fail(error, "'%s' is not a size; write it like 4096, 64k, 1.5MiB or '2 GB'", text);
}

bool parse_count(const char *text, uint64_t *count, GError **error) {
  return parse_scaled(text, count_units, count) ||
         fail(error, "'%s' is not a count; write it like 500, 10k or 2M", text);
}

bool parse_duration(const char *text, uint64_t *ns, GError **error) {
  return parse_scaled(text, time_units, ns) ||
         fail(error, "'%s' is not a time; write it like 250ms, 1.5s, 10min or 2h", text);
}
