/* The one engine that turns events into the state of a process. It can stop anywhere, be saved, and
 * go on later, also after the recording has grown.
 *
 * Reports do not drive it: they ask the index (index/index.h), or walk every event (replay/walk.h).
 *
 * A forked child starts with its parent's blocks, so it is entered while the parent stands at the
 * fork. The replay is then about the child until that is left. */
#ifndef HEAPLEDGER_REPLAY_REPLAY_H
#define HEAPLEDGER_REPLAY_REPLAY_H

#include "base/archive.h"
#include "read/events.h"
#include "replay/observer.h"

typedef struct Replay Replay;

Replay *replay_new(Analysis *analysis);
void replay_free(Replay *replay);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Replay, replay_free)

/* Starts on a process. The present one must be process_forker(), or none if that is NULL. With
 * `names_threads`, it keeps the analysis's threads up to date, as making the index does. */
void replay_enter(Replay *replay, Process *process, bool names_threads);
void replay_leave(Replay *replay);

/* Of the present process, or NULL if there is none. The pointer holds until that is left. */
const ProcessState *replay_state(const Replay *replay);

/* Observers of the present process must not depend on each other's order. The last is dropped
 * first. */
void replay_watch(Replay *replay, Observer observer);
void replay_unwatch(Replay *replay);

/* Goes on to the limit, passing the scans before it. Returns whether it halted for the limit's
 * step, time or mark, and so perhaps short of its cut. Damage ends a process early. */
bool replay_advance(Replay *replay, ReadLimit limit);
/* Goes on to exactly that point, which an earlier replay gave. False if the trace has changed so
 * that it cannot. */
bool replay_advance_to(Replay *replay, Point point);
/* Goes on to the end. */
void replay_finish(Replay *replay);

/* The CPU time that this program's replaying thread has spent on events alone. */
int64_t replay_spent_us(void);

/* The cut just after the last event so far. */
Cut replay_place(const Replay *replay);
/* About how many rows a checkpoint would have. */
uint64_t replay_weight(const Replay *replay);

/* Saves the present process, in a scan's callback or between calls, or loads one that was just
 * entered. After a failure to load, leave it. */
void replay_archive(Replay *replay, Archive *archive);

/* ---- Folds: see read/folded.h ---------------------------------------------------------------- */

typedef enum {
  OMIT_FUTURE = 1,    /* The replay that loads it cannot go on. */
  OMIT_STREAMS = 2,   /* It has read every event, and they will be gone. */
  OMIT_INHERITED = 4, /* It will be loaded with no parent. */
} Omissions;

/* Says what the next replay_archive() leaves out. */
void replay_omit(Replay *replay, Omissions omissions);
/* Loads a state that a fold has kept, with an Archiver that begins with replay_archive(). */
bool replay_load_kept(Replay *replay, const KeptState *state, Archiver load, void *subject);
/* For a process that was just entered, and whose fold is damaged: it has no events at all. */
void replay_give_up(Replay *replay);
/* False where the next events were folded away. Going on is then refused: see Analysis.refusal. */
bool replay_can_go_on(const Replay *replay);
bool replay_is_damaged(const Replay *replay);
uint64_t replay_stream_offset(const Replay *replay, uint32_t stream);

/* Whether events have turned up that belong before the point at which it was saved. */
bool replay_missed_events(const Replay *replay);

#endif
