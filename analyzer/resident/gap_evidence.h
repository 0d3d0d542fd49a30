/* Whether any of the selected processes has a gap that matters. */
#ifndef HEAPLEDGER_RESIDENT_GAP_EVIDENCE_H
#define HEAPLEDGER_RESIDENT_GAP_EVIDENCE_H

#include "analysis/completeness.h"
#include "resident/choice.h"
#include "status/status.h"

typedef struct {
  Evidence evidence;    /* Its trouble is the widest gap, */
  const Process *worst; /* and this process has it; or NULL. */
} GapEvidence;

static inline void gap_evidence_clear(GapEvidence *gaps) { evidence_clear(&gaps->evidence); }
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(GapEvidence, gap_evidence_clear)

/* Of the first and the largest process, and of each other that stands out. `choices` are as
 * choices_make() gives them. */
GapEvidence gap_evidence_of(Analysis *analysis, const GPtrArray *choices);

/* Measured, if the choice has a whole scan. */
Ledger choice_best_ledger(Analysis *analysis, const Choice *choice);

/* For a ledger that is blind. */
Shortfall why_blind(const Process *process, const Ledger *ledger);

/* Adds to a finding on `subject` what its ledger does not show: another process's gap, or a doubt.
 */
void gap_evidence_describe(const GapEvidence *gaps, const Process *subject, GString *text);

#endif
