/* The one rule for every finding. A report gathers evidence: the trouble that it found, and a doubt
 * for each thing that it could not examine. Its status follows from that alone, wherever it is
 * shown. See docs/status.md. */
#ifndef HEAPLEDGER_STATUS_STATUS_H
#define HEAPLEDGER_STATUS_STATUS_H

#include "view/view.h"

/* Worst first. */
typedef enum { STATUS_TROUBLE, STATUS_UNKNOWN, STATUS_CLEAR, STATUSES } Status;

#define ANY_AMOUNT UINT64_MAX

typedef struct {
  const Process *process; /* Or NULL. */
  uint64_t bytes;         /* How much trouble it could hide, or ANY_AMOUNT. */
  const char *remedy;     /* A constant sentence that says how to find out. */
  bool is_routine;        /* It is usual for a healthy program, so `summary` passes over it. */

  /* Set by evidence_doubt(). */
  char *reason;          /* A clause that can follow "because". It holds users' text. */
  unsigned repeats;      /* For how many more processes with that remedy it stands. */
  uint64_t own_bytes;    /* Without theirs. */
  const Process *latest; /* Of those. One process's doubts come together. */
} Doubt;

/* Start with zeros. */
typedef struct {
  uint64_t trouble_bytes;
  Doubt *doubts; /* The weightiest first. */
  size_t doubt_count;
} Evidence;

void evidence_clear(Evidence *evidence);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Evidence, evidence_clear)

/* Doubts with one remedy are added up, and keep the reason of the largest. */
void evidence_doubt(Evidence *evidence, Doubt doubt, const char *reason, ...) G_GNUC_PRINTF(3, 4);

/* Adds the doubts that hold whatever the question: what the recording lacks of the selected
 * processes, and filters that select nothing by mistake. With `is_of_a_moment`, the question is
 * about a moment that they all reach, so a recording that stopped later is no cause for doubt. */
void evidence_examine_recording(Evidence *evidence, Analysis *analysis, bool is_of_a_moment);

/* For a figure whose blocks were chosen by their categories. Call it once they were. */
void evidence_examine_rules(Evidence *evidence, Analysis *analysis);

/* Trouble if more than `allowed` bytes of it were found. Clear if they would fit even with all that
 * is in doubt. */
Status evidence_status_within(const Evidence *evidence, uint64_t allowed);

static inline Status evidence_status(const Evidence *evidence) {
  return evidence_status_within(evidence, 0);
}

static inline bool evidence_has_notable_doubt(const Evidence *evidence) {
  return evidence->doubt_count && !evidence->doubts[0].is_routine;
}

/* ---- Views (status_view.c) ------------------------------------------------------------------ */

const char *status_name(Status status);

/* Prints a report's headline in the style of its status and, if that is unknown, what to do. */
void status_print_finding(const Evidence *evidence, const char *finding);

/* Writes the members "status" and "doubts". */
void status_write_json(const Evidence *evidence, JsonOut *out);

#endif
