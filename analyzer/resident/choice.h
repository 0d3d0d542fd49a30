/* Picks, for each process, the moment at which its gap matters most. */
#ifndef HEAPLEDGER_RESIDENT_CHOICE_H
#define HEAPLEDGER_RESIDENT_CHOICE_H

#include "index/seek.h"

typedef enum {
  CHOSEN_BY_USER,
  CHOSEN_SNAPSHOT,    /* The one with the widest gap. */
  CHOSEN_LASTING_GAP, /* The widest gap, weighed by how long it lasted. */
  CHOSEN_BEFORE_TRIM, /* The program called malloc_trim next. */
  CHOSEN_END,         /* It is like the moment that would have been chosen. */
  CHOSEN_LATE_GAP,    /* The end, where the program leaves blocks and a gap. */
  CHOSEN_HIGHEST_RSS, /* No other gap weighs more. */
} ChoiceReason;

typedef struct Choice {
  const Process *process;
  GArray *timeline; /* GapPoint: at most a few hundred, in order. All are estimates. */
  ChoiceReason reason;
  GapPoint point;          /* The chosen moment. Its ledger is an estimate. */
  unsigned scan;           /* The number of the scan that was made then, or 0. */
  bool has_snapshot;       /* The user took one: this scan, unless a wider gap came up. */
  bool only_execs;         /* A forked child that soon called exec: its gap is its parent's. */
  uint64_t notable_gap;    /* The gap, if it matters even beside the largest process; or 0. */
  char *words;             /* "at 1.20 s (when RSS was highest)", "at snapshot 2" */
  struct Choice *stand_in; /* If the blocks of that moment were folded away; else NULL. */
} Choice;

/* A Choice * for each selected process, or for each that reaches `at` unless that is NULL: first
 * those with a snapshot, then those with a wide gap, widest first, then by peak RSS; and last those
 * that only exec. The array owns them. NULL if no process reaches `at`. */
GPtrArray *choices_make(Analysis *analysis, const Moment *at, GError **error);

/* That of the process with the highest peak RSS, leaving aside those that only exec. */
const Choice *choices_largest(const GPtrArray *choices);

#endif
