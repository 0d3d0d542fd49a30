/* Finds moments, and brings back the whole state of a process at any of them, from the nearest
 * checkpoint. */
#ifndef HEAPLEDGER_INDEX_SEEK_H
#define HEAPLEDGER_INDEX_SEEK_H

#include "analysis/moment.h"
#include "base/each.h"
#include "index/index.h"
#include "replay/walk.h"

/* False if the process does not reach the moment. A snapshot's point is that of its scan. */
bool index_locate(Analysis *analysis, const Process *process, const Moment *moment, Point *point);
/* Sets the error for a moment that no process reaches. */
void index_refuse_moment(const Moment *moment, GError **error);

typedef struct {
  const Process *process;
  Point point;
} Arrival;

/* Updates the index, and returns each selected process that reaches the moment (Arrival), in the
 * order of their start. NULL, with an error, if none does. The caller frees the array. */
GArray *index_arrivals(Analysis *analysis, const Moment *moment, GError **error);

#define FOR_EACH_ARRIVAL(arrival, arrivals) FOR_EACH_IN(const Arrival, arrival, arrivals)

/* The state is valid until the next query that takes a Point or a Moment, or one in
 * index/selection.h. It is never NULL: if the trace has gone meanwhile, there is a warning, and the
 * state says that events are missing. Unless process_can_reach() the point, there is a refusal. */
const ProcessState *index_seek(Analysis *analysis, const Process *process, Point point);

/* The same, and it leaves a checkpoint there if getting there took long. */
const ProcessState *index_visit(Analysis *analysis, const Process *process, Point point);
/* The same ahead of time, and only if that costs a small part of a whole replay. Not while the
 * process runs, since the next question will be about a later point. */
void index_prepare_visit(Analysis *analysis, const Process *process, Point point);

/* Of the state that was sought last. */
const Pages *index_pages(const Analysis *analysis);

/* Goes on from that state to a later point, and tells the observers what happens. */
void index_play(Analysis *analysis, Point to, const Observer *observers, size_t count);
/* The same until `*done` is set, and for a little longer; or else to the end. */
void index_play_until(Analysis *analysis, const bool *done, Observer observer);

/* As walk_recording(). In a folded recording no process lies within another, and each begins with
 * the blocks that were live where its single events begin, and a warning. */
void index_walk(Analysis *analysis, const Walker *walkers, size_t count);

#endif
