/* Decides what a recording may be missing, and says so in the analysis's warnings. */
#ifndef HEAPLEDGER_ANALYSIS_COMPLETENESS_H
#define HEAPLEDGER_ANALYSIS_COMPLETENESS_H

#include "analysis/analysis.h"

/* "is statically linked" and so on: it follows the program's name. */
const char *obstacle_text(Obstacle obstacle);

/* Makes the process's `missing` final. Call it once for each selected process. */
void completeness_judge(Analysis *analysis, Process *process);

typedef struct {
  const char *what;   /* It follows the process's name. NULL if nothing is missing. */
  const char *remedy; /* A sentence. */
} Shortfall;

/* The main reason why events are missing, apart from the `excused` ones. Those that a running
 * process has yet to make are not missing. */
Shortfall completeness_shortfall(const Process *process, Missing excused);

/* For a fold. Replaces those of the process's `spawns` (Notice) that can raise no warning of their
 * own by a count, so that they take no room and their children can be retired. */
void completeness_settle_spawns(const Analysis *analysis, const Process *process, GArray *spawns);

#endif
