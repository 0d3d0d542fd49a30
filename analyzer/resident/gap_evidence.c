#include "resident/gap_evidence.h"

#include "growth/job.h"
#include "resident/occupancy.h"

Ledger choice_best_ledger(Analysis *analysis, const Choice *choice) {
  Ledger ledger = choice->point.ledger;
  occupancy_scan_ledger(analysis, choice->process, choice->scan, &ledger);
  return ledger;
}

Shortfall why_blind(const Process *process, const Ledger *ledger) {
  if (ledger->unknown_layout)
    return (Shortfall){"has a glibc whose arenas were not understood",
                       "For an estimate, give --at a time that has no scan."};
  if (process_sampled(process)) return (Shortfall){"was sampled", "Record it without --sample."};
  if (process_joined_late(process))
    return (Shortfall){uses_glibc(process)
                           ? "has blocks from before that no scan had found by then"
                           : "was already running, on an allocator other than glibc's",
                       "For the whole ledger, start it with `heapledger record`."};
  return (Shortfall){"has blocks that were not recorded",
                     "Record the whole process tree, with no pause."};
}

static void doubt_ledger(Evidence *evidence, const Process *process, const Ledger *ledger) {
  ShortText title = process_title(process);
  Shortfall blind = why_blind(process, ledger);
  uint64_t unexplained = ledger->rows[LEDGER_UNEXPLAINED];
  if (!ledger->resident_bytes)
    evidence_doubt(
        evidence,
        (Doubt){process, ANY_AMOUNT,
                .remedy = "RSS is read from /proc, and only when the program allocates."},
        "the RSS of %s was not recorded", title.text);
  else if (ledger->blind)
    evidence_doubt(evidence, (Doubt){process, ledger->resident_bytes, .remedy = blind.remedy},
                   "%s %s", title.text, blind.what);
  else if (ledger->overclaimed_bytes)
    evidence_doubt(evidence,
                   (Doubt){process, ledger->overclaimed_bytes,
                           .remedy = "That is a fault in heapledger. Try another snapshot."},
                   "the ledger of %s counts %s more than its RSS", title.text,
                   format_bytes(ledger->overclaimed_bytes).text);
  else if (unexplained > ledger->resident_bytes / 2 && ledger_matters(ledger, unexplained))
    evidence_doubt(evidence,
                   (Doubt){process, unexplained,
                           .remedy = ledger->measured
                                         ? "/proc/PID/smaps lists the mappings that hold it."
                                         : "To measure it, run `heapledger snapshot PID` while "
                                           "the program is in that state."},
                   "%s of the RSS of %s is unexplained",
                   format_percent(unexplained, ledger->resident_bytes).text, title.text);
}

static void gap_evidence_add(GapEvidence *gaps, Analysis *analysis, const Choice *choice) {
  const Process *process = choice->process;
  Ledger ledger = choice_best_ledger(analysis, choice);
  doubt_ledger(&gaps->evidence, process, &ledger);
  uint64_t gap = ledger_gap(&ledger);
  if (!ledger_matters(&ledger, gap) || gap <= gaps->evidence.trouble_bytes) return;
  /* One phase of a job frees what the next has not yet used again. */
  if (gap < ledger.resident_bytes / 2 && process_is_job(analysis, process)) {
    evidence_doubt(&gaps->evidence,
                   (Doubt){process, gap, "It matters only if the program would run on from there.",
                           .is_routine = true},
                   "%s is a job that works in phases and then ends", process_title(process).text);
    return;
  }
  gaps->evidence.trouble_bytes = gap;
  gaps->worst = process;
}

/* Measuring costs a scan, so of many workers that look alike only the widest is measured. */
static bool could_change(const GapEvidence *gaps, const Choice *choice) {
  const Ledger *estimate = &choice->point.ledger;
  if (choice->only_execs) return false;
  if (gaps->worst) return choice->notable_gap / 2 > gaps->evidence.trouble_bytes;
  return choice->notable_gap || choice->has_snapshot ||
         (estimate->blind && ledger_matters(estimate, estimate->resident_bytes));
}

GapEvidence gap_evidence_of(Analysis *analysis, const GPtrArray *choices) {
  GapEvidence gaps = {0};
  const Choice *first = choices->pdata[0], *largest = choices_largest(choices);
  g_autoptr(GPtrArray) selected = analysis_selected(analysis);
  bool is_of_a_moment = first->reason == CHOSEN_BY_USER && !first->point.point.ended;
  evidence_examine_recording(&gaps.evidence, analysis,
                             is_of_a_moment && choices->len == selected->len);
  for (guint i = 0; i < choices->len; i++) {
    const Choice *choice = choices->pdata[i];
    if (choice == first || choice == largest || could_change(&gaps, choice))
      gap_evidence_add(&gaps, analysis, choice);
  }
  return gaps;
}

void gap_evidence_describe(const GapEvidence *gaps, const Process *subject, GString *text) {
  const Evidence *evidence = &gaps->evidence;
  if (gaps->worst && gaps->worst != subject)
    g_string_append_printf(text, " The heap of %s holds about %s that is free but resident.",
                           process_title(gaps->worst).text,
                           format_bytes(evidence->trouble_bytes).text);
  if (evidence_status(evidence) == STATUS_UNKNOWN)
    g_string_append_printf(text, " Whether memory is wasted is not known, because %s.",
                           evidence->doubts[0].reason);
}
