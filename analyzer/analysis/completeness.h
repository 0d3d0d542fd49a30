/* Decides what a recording may be missing, and says so in the analysis's warnings. */
#ifndef HEAPLEDGER_ANALYSIS_COMPLETENESS_H
#define HEAPLEDGER_ANALYSIS_COMPLETENESS_H

#include "analysis/analysis.h"

/* "is statically linked" and so on: it follows the program's name. */
const char *obstacle_text(Obstacle obstacle);

void completeness_note_gap(Analysis *analysis, Process *process, GapKind kind, const char *detail);
void completeness_note_second_allocator(Analysis *analysis, Process *process, const char *name);
void completeness_note_spawn(Analysis *analysis, Process *process, uint32_t pid,
                             const char *program, Obstacle obstacle);

/* Makes `missing` final, after the process's last event. */
void completeness_judge(Analysis *analysis, Process *process);

#endif
