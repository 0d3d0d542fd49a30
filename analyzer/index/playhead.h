/* A replay that keeps the books of each process as it goes, and that can jump to any checkpoint.
 * Private to this folder. */
#ifndef HEAPLEDGER_INDEX_PLAYHEAD_H
#define HEAPLEDGER_INDEX_PLAYHEAD_H

#include "index/history.h"
#include "index/tally.h"
#include "replay/replay.h"

/* A checkpoint is the replay's state, the tally and the pages. */
typedef struct {
  Tally tally;
  Pages pages;
  History *history; /* Only while the index is made. The books own it. */
} Books;

typedef struct {
  Analysis *analysis;
  Replay *replay;
  GPtrArray *books; /* Books *, for each process that has been entered. */
} Playhead;

Playhead *playhead_new(Analysis *analysis);
void playhead_free(Playhead *playhead);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Playhead, playhead_free)

/* As replay_enter(). With `for_index`, the books get a history. */
void playhead_enter(Playhead *playhead, const Process *process, bool for_index);
/* The same with a history, where its single events begin. */
void playhead_enter_at_fold(Playhead *playhead, const Process *process);
void playhead_leave(Playhead *playhead);

static inline const ProcessState *playhead_state(const Playhead *playhead) {
  return replay_state(playhead->replay);
}

static inline Books *playhead_books(const Playhead *playhead) {
  return playhead->books->pdata[playhead->books->len - 1];
}

/* About how many rows a checkpoint of the present process would have. */
uint64_t playhead_weight(const Playhead *playhead);
/* An Archiver of such a checkpoint. */
void playhead_archive(void *playhead, Archive *archive);
/* The same, followed by the history. */
void playhead_archive_with_history(void *playhead, Archive *archive);

/* Goes where the process can be entered: to its fork, or out of every process. */
void playhead_seek_fork(Playhead *playhead, const Process *process);
/* False if the trace has changed so that it cannot. */
bool playhead_seek(Playhead *playhead, const Process *process, Point point);

#endif
