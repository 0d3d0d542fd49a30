#include "index/measure.h"

#include "base/error.h"

static const char *const NAMES[] = {"peak", "live", "bytes", "count", "temporary"};

bool measure_parse(const char *text, Measure *measure, GError **error) {
  for (size_t i = 0; i < G_N_ELEMENTS(NAMES); i++) {
    if (g_ascii_strcasecmp(text, NAMES[i]) != 0) continue;
    *measure = (Measure)i;
    return true;
  }
  return fail(error, "--by takes peak, live, bytes, count or temporary, not '%s'", text);
}

const char *measure_name(Measure measure) { return NAMES[measure]; }

Amount measure_amount(Measure measure, const Counts *counts) {
  switch (measure) {
  case MEASURE_PEAK:
  case MEASURE_LIVE: return counts->live;
  case MEASURE_TEMPORARY: return counts->temporary;
  default: return counts->allocated;
  }
}
