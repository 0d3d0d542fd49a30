/* Follows every process's gap through one replay, and picks the moment at which it matters most.
 * Its memory follows the heap's address space, not the number of events.
 *
 *   g_autoptr(Survey) survey = survey_new(analysis, &(SurveyOptions){0});
 *   Observer observer = survey_observer(survey);     // beside any others
 *   replay(analysis, &observer, 1, error); */
#ifndef HEAPLEDGER_RESIDENT_SURVEY_H
#define HEAPLEDGER_RESIDENT_SURVEY_H

#include "pages/timeline.h"
#include "replay/replay.h"

typedef enum {
  CHOSEN_BY_USER,
  CHOSEN_SNAPSHOT,    /* The one with the widest gap. */
  CHOSEN_LASTING_GAP, /* The widest gap, weighed by how long it lasted. */
  CHOSEN_BEFORE_TRIM, /* The program called malloc_trim next. */
  CHOSEN_END,         /* It is like the moment that would have been chosen. */
  CHOSEN_LATE_GAP,    /* The end, where the program leaves blocks and a gap. */
  CHOSEN_HIGHEST_RSS, /* No gap ever mattered. */
} Choice;

typedef struct {
  const Process *process;
  GArray *timeline; /* GapPoint: at most a few hundred, in order. All are estimates. */
  bool reached;     /* False if it never got to the moment that was asked for. */
  Choice choice;
  GapPoint point;    /* The chosen moment. */
  unsigned scan;     /* The number of the scan that was made then, or 0. */
  bool has_snapshot; /* That scan is not the one at exit. */
} ProcessSurvey;

typedef struct {
  const Moment *at; /* Or NULL. It must outlive the replay. */
  bool measure;     /* The largest process's chosen ledger is measured, if it has a scan. */
} SurveyOptions;

typedef struct Survey Survey;

Survey *survey_new(const Analysis *analysis, const SurveyOptions *options);
void survey_free(Survey *survey);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Survey, survey_free)

Observer survey_observer(Survey *survey);

/* NULL if the process was not replayed. */
const ProcessSurvey *survey_of(const Survey *survey, const Process *process);

/* The processes (ProcessSurvey *) that reached their moment: first those with a snapshot, then
 * those with a wide gap, widest first, then by peak RSS. The caller frees the array. */
GPtrArray *survey_ranked(const Survey *survey);

/* "at 1.20 s (when RSS was highest)", "at snapshot 2". The caller frees it. */
char *survey_describe_moment(const Survey *survey, const ProcessSurvey *subject);

#endif
