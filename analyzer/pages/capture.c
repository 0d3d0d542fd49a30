#include "pages/capture.h"

Capture capture_now(PageTally *tally, const Process *process, uint64_t outside_bytes) {
  return (Capture){.pending = true,
                   .point = {.time = process->time,
                             .until = process->time,
                             .position = process->position,
                             .trims = tally->trims,
                             .budget.outside_bytes = outside_bytes},
                   .claims = claims_now(tally, process),
                   .before = process->rss,
                   .live_bytes = live_malloc_bytes(process),
                   .peak_resident_bytes = process->peak_resident_bytes};
}

static const RssSample *nearer_sample(const Capture *capture, const RssSample *after) {
  uint64_t position = capture->point.position;
  const RssSample *before = &capture->before;
  bool earlier = before->resident_bytes && position - before->position < after->position - position;
  return earlier ? before : after;
}

/* RSS follows the live bytes from the nearer sample, but stays between the two samples, or below
 * a peak that the kernel saw between them. */
static uint64_t resident_between(const Capture *capture, const Process *process) {
  const RssSample *after = &process->rss;
  const RssSample *nearer = nearer_sample(capture, after);
  uint64_t lowest = MIN(capture->before.resident_bytes ?: UINT64_MAX, after->resident_bytes);
  uint64_t highest = MAX(capture->before.resident_bytes, after->resident_bytes);
  if (process->peak_resident_bytes > capture->peak_resident_bytes)
    highest = MAX(highest, process->peak_resident_bytes);
  uint64_t guess = excess(nearer->resident_bytes + capture->live_bytes, nearer->malloc_bytes);
  return CLAMP(guess, lowest, highest);
}

GapPoint capture_resolve(Capture *capture, const Process *process, bool sampled) {
  GapPoint point = capture->point;
  capture->pending = false;
  point.budget.resident_bytes =
      sampled ? resident_between(capture, process) : capture->before.resident_bytes;
  point.budget.file_bytes =
      (sampled ? nearer_sample(capture, &process->rss) : &capture->before)->file_bytes;
  point.ledger = estimate_ledger(&capture->claims, point.budget);
  return point;
}
