/* The ways to weigh a call site, as `--by` names them. */
#ifndef HEAPLEDGER_INDEX_MEASURE_H
#define HEAPLEDGER_INDEX_MEASURE_H

#include "index/tally.h"

typedef enum {
  MEASURE_PEAK,
  MEASURE_LIVE,
  MEASURE_BYTES,
  MEASURE_COUNT,
  MEASURE_TEMPORARY,
} Measure;

bool measure_parse(const char *text, Measure *measure, GError **error);
const char *measure_name(Measure measure);

/* Of a row of index_measure(), where `live` is what was live at the peak if that is the measure. */
Amount measure_amount(Measure measure, const Counts *counts);

static inline bool measure_counts_blocks(Measure measure) {
  return measure == MEASURE_COUNT || measure == MEASURE_TEMPORARY;
}

static inline uint64_t measure_weight(Measure measure, Amount amount) {
  return measure_counts_blocks(measure) ? amount.blocks : amount.bytes;
}

#endif
