#include "leaks/leak_doubts.h"

#include "index/selection.h"

/* Requests that are in flight make a healthy heap swing by about this much. */
enum { SWING_BYTES = 16 << 10, SWING_PART = 100 };

static const char TAKE_SNAPSHOT[] = "To scan it now, run `heapledger snapshot PID`.";
static const char SCAN_BEFORE_END[] =
    "Let it exit normally, or run `heapledger snapshot PID` just before it ends.";

typedef struct {
  const char *why, *remedy;
  bool hides_any_amount;
} Excuse;

static Excuse why_unscanned(const Process *process, const Moment *at) {
  const Image *image = process->image;
  if (process_sampled(process))
    return (Excuse){"only a sample of its blocks was recorded", "Record it without --sample.",
                    true};
  if (at && at->kind != MOMENT_END)
    return (Excuse){"no scan was made at that moment",
                    .remedy = "Use --at snapshot:N, or no --at."};
  if (image->scans->len && !process_keeps_scan(process, image->scans->len))
    return (Excuse){"its scan showed nothing lost, and was folded away for lack of room",
                    .remedy = "Record with a larger --keep."};
  if (image->end.how == ENDING_RUNNING)
    return (Excuse){"it is still running, and has not been scanned", .remedy = TAKE_SNAPSHOT};
  if (image->header.flags & PROCESS_NO_EXIT_SCAN)
    return (Excuse){"it was recorded with --no-scan", "Record it without --no-scan.", true};
  if (image->end.how == ENDING_SUDDEN)
    return (Excuse){"it ended suddenly, before any scan", .remedy = SCAN_BEFORE_END};
  return (Excuse){"the recording has no whole scan of it", .remedy = SCAN_BEFORE_END};
}

static bool has_snapshot(const Analysis *analysis, const Process *process, Point until) {
  Point point;
  for (unsigned number = 1; number <= until.scans; number++)
    if (index_scan_point(analysis, process, number, &point) &&
        process_scan(process, number).info->trigger != SCAN_AT_EXIT)
      return true;
  return false;
}

void leaks_doubt_later_pythons(Leaks *leaks, const Process *process, const ScanInfo *scan) {
  if (!(process_python(process) & PYTHON_RESTARTS) || !scan_follows_python_end(process, scan))
    return;
  evidence_doubt(
      &leaks->evidence,
      (Doubt){process, ANY_AMOUNT, .remedy = "To see what piles up, run `heapledger growth`."},
      "%s started Python again, and only its first interpreter is judged",
      process_title(process).text);
}

void leaks_doubt_unscanned(Leaks *leaks, const Process *process, Point point, Amount unchecked) {
  Excuse excuse = why_unscanned(process, leaks->options.at);
  Doubt doubt = {process, excuse.hides_any_amount ? ANY_AMOUNT : unchecked.bytes,
                 .remedy = excuse.remedy};
  ShortText title = process_title(process);
  /* What an image holds when it calls exec goes with it, so a shell or make needs no scan there. */
  if (process->image->end.how == ENDING_EXEC && point.ended) return;
  if (!unchecked.blocks) {
    if (excuse.hides_any_amount)
      evidence_doubt(&leaks->evidence, doubt, "%s is unchecked: %s", title.text, excuse.why);
    /* The recorder makes no scan of a process that never had a heap. */
    else if (process->image->end.how == ENDING_EXIT && point.ended)
      leaks->judged++;
    return;
  }
  leaks->unscanned++;
  evidence_doubt(&leaks->evidence, doubt, "%s has %s unchecked: %s", title.text,
                 format_amount(unchecked).text, excuse.why);
  if (!leaks->options.only_leaks)
    warnings_add(leaks->analysis->warnings, "The blocks of %s are unchecked: %s.%s", title.text,
                 excuse.why,
                 has_snapshot(leaks->analysis, process, point) ? " Try --at snapshot:1." : "");
}

void leaks_doubt_unjudged(Leaks *leaks, const Process *process, Amount unjudged, const char *why) {
  if (!unjudged.blocks) return;
  const char *remedy = process_only_scanned(process)
                           ? "Another snapshot may come at a better moment."
                           : "`heapledger growth` needs no scan, and shows if they pile up.";
  evidence_doubt(&leaks->evidence, (Doubt){process, unjudged.bytes, .remedy = remedy},
                 "%s has %s that its scan could not judge: %s", process_title(process).text,
                 format_amount(unjudged).text, why ?: "some roots went unseen");
}

void leaks_doubt_old_heap(Leaks *leaks, const Process *process, const char *why) {
  evidence_doubt(&leaks->evidence,
                 (Doubt){process, ANY_AMOUNT,
                         .remedy = "For every verdict, start it with `heapledger record`."},
                 "%s was already running, and %s", process_title(process).text, why);
}

/* What each group of bins holds now beyond what it held at the scan. It needs no replay, and it is
 * a lower bound of the bytes that are newer than the scan. */
static uint64_t bytes_since(Analysis *analysis, const Process *process, const Verdicts *verdicts) {
  g_auto(Vector) scanned = {0};
  BinId first = process->figures.first_bin;
  for (guint i = 0; i < verdicts->rows->len; i++) {
    const VerdictRow *row = &g_array_index(verdicts->rows, VerdictRow, i);
    if (row->bin.group >= first)
      *VECTOR_AT(&scanned, uint64_t, row->bin.group - first) += row->amount.bytes;
  }
  g_autoptr(GArray) rows = index_live(analysis, process, process->figures.now);
  tally_rows_fold_threads(rows);
  uint64_t bytes = 0;
  FOR_EACH_ROW(row, rows)
    bytes += excess(row->counts.live.bytes, *VECTOR_AT(&scanned, uint64_t, row->bin.group - first));
  return bytes;
}

void leaks_doubt_later_blocks(Leaks *leaks, const Process *process, const Verdicts *verdicts) {
  uint64_t bytes = bytes_since(leaks->analysis, process, verdicts);
  if (bytes <= MAX(SWING_BYTES, process->figures.totals[ON_MALLOC].live.bytes / SWING_PART)) return;
  bool runs = process_is_running(process);
  evidence_doubt(&leaks->evidence,
                 (Doubt){process, bytes, .remedy = runs ? TAKE_SNAPSHOT : SCAN_BEFORE_END},
                 "%s took %s more after its last snapshot, and no scan has seen that",
                 process_title(process).text, format_bytes(bytes).text);
}

void leaks_doubt_recording(Leaks *leaks) {
  if (leaks->judged) return;
  Evidence *evidence = &leaks->evidence;
  if (!evidence->doubt_count)
    evidence_doubt(evidence,
                   (Doubt){.remedy = why_unscanned(leaks->worst, leaks->options.at).remedy},
                   "no process was scanned");
  evidence->doubts[0].bytes = ANY_AMOUNT;
}
