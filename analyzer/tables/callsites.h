/* The ids of stack_profile_callsite. A recorded stack's is its StackId, so that other tables need
 * no call tree. The outer parts of stacks that are not stacks themselves have the ids after those.
 * The index must be up to date. */
#ifndef HEAPLEDGER_TABLES_CALLSITES_H
#define HEAPLEDGER_TABLES_CALLSITES_H

#include "analysis/analysis.h"
#include "code/call_tree.h"

typedef struct Callsites Callsites;

Callsites *callsites_new(Analysis *analysis);
void callsites_free(Callsites *callsites);

/* Ids run from 1 to one less than this. */
uint32_t callsites_limit(Callsites *callsites);

/* Its `parent` is a call site's id too. */
CallNode callsites_node(Callsites *callsites, uint32_t id);

/* Writes the frames, innermost first, and returns how many: 0 if there is no such call site. */
size_t callsites_frames(Callsites *callsites, int64_t id, FrameId frames[static STACK_CAPACITY]);

#endif
