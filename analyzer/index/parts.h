/* What an index is made of. Private to this folder. */
#ifndef HEAPLEDGER_INDEX_PARTS_H
#define HEAPLEDGER_INDEX_PARTS_H

#include "index/index.h"
#include "index/playhead.h"

typedef enum {
  /* Of the whole recording. */
  PART_NAMES, /* See analysis_archive(). */
  PART_STACKS,
  PART_FOLD, /* Empty. Its number is the id of the fold that the index goes on from, or 0. */

  /* Of each process. */
  PART_TRACE, /* See index/stamps.h. */
  PART_CHECKPOINTS,
  PART_CHECKPOINT, /* By Checkpoint.number. */
  PART_RESUME,     /* Of one that is running: a checkpoint, and then its History so far. */
  PART_MEMO,       /* By a hash of its Memo. */

  /* Its results. Those of one that is running are not saved, but made from PART_RESUME. */
  PART_FIGURES,
  PART_TALLY,
  PART_MARKS,
  PART_GAPS,
  PART_RESIDENT,
  PART_WINDOWS, /* These three by HeapKind, of those that it used. */
  PART_LEVELS,
  PART_PEAK, /* The tally's live rows at the peak. */
} PartKind;

typedef enum {
  CHECKPOINT_REGULAR,  /* Spread evenly, and thinned as the recording grows. */
  CHECKPOINT_KEPT,     /* By a fold. These come first in the list, as in FoldedImage.states. */
  CHECKPOINT_LANDMARK, /* At a scan, an early mark or the end. */
  CHECKPOINT_VISITED,  /* Where a question had to go. The oldest make way. */
  CHECKPOINT_RESUME,
} CheckpointKind;

typedef struct {
  Point point;
  uint64_t key, offset; /* With `stream`, its replay_place(). */
  uint32_t stream;
  uint32_t kind;   /* CheckpointKind */
  uint64_t weight; /* See playhead_weight(). */
  uint64_t number;
} Checkpoint;

/* What is at hand about each process. */
typedef struct {
  bool is_current;
  bool is_resumed;        /* Its replay began at PART_RESUME. */
  bool has_settled_start; /* Nothing can still change what it inherited. */
  uint64_t settled_steps; /* What depends on fewer than these can be saved. */
  GArray *checkpoints;    /* Checkpoint, in order. Use checkpoints_of(). */
  GArray *scans;          /* Point, by the scan's number less one. Zeros if it cannot be used. */
  Peak peak;              /* Of the filter's blocks, if `has_peak`. */
  bool has_peak;
} Entry;

struct Index {
  Store *store;
  Entry *entries; /* By Upid. */
  GArray *stamps; /* See index/stamps.h. */
  Playhead *playhead;
  struct { /* The malloc heap's windows of one process, from when they were made until their first
              use. */
    const Process *process;
    Windows *windows;
  } fresh;
  bool is_updated;
  bool only_advances; /* See index_advance(). */
  bool has_new_names;
  uint32_t saved_stacks, saved_categories;
};

static inline Entry *entry_of(const Analysis *analysis, const Process *process) {
  return &analysis->index->entries[process->upid];
}

static inline PartName part_name(const Process *process, PartKind kind, uint64_t number) {
  return (PartName){process->image->header.image_id, kind, number};
}

static inline bool is_settled(const Entry *entry, Point point) {
  return point.step < entry->settled_steps && (!point.ended || entry->settled_steps == UINT64_MAX);
}

/* ---- index.c ---- */
void index_commit(Analysis *analysis);
/* The same, once a new fold has taken effect. */
void index_commit_fold(Analysis *analysis, uint64_t id);
/* An Archiver of what all of an analysis's ids stand for. */
void index_archive_ids(void *analysis, Archive *archive);

/* ---- update.c ---- */
/* Its parent's entry must have been told already. */
bool update_has_settled_start(const Analysis *analysis, const Process *process);
/* Replays the process again from its start, for a part that was damaged. */
void update_repair(Analysis *analysis, const Process *process);

/* ---- results.c ---- */
void results_save(Analysis *analysis, Books *books, const ProcessState *state);
/* False unless they are there, and are about the process as it is now. */
bool results_load_figures(Analysis *analysis, Process *process);

typedef struct {
  StackId stack;
  Amount amount;
} Allocated;

/* Allocated, for each bin: less than a third of what index_bins() holds. */
GArray *results_allocated(Analysis *analysis, const Process *process);
Windows *results_windows(Analysis *analysis, const Process *process, HeapKind heap);

/* ---- checkpoints.c ---- */
/* Reading one back costs about as much as replaying so many steps for each of its rows. */
enum { STEPS_PER_RESTORED_ROW = 1, FEWEST_STEPS_WORTH_SAVING = 4096 };

GArray *checkpoints_of(Analysis *analysis, const Process *process);
PartName checkpoint_part(const Process *process, const Checkpoint *checkpoint);
/* Those from the last lasting checkpoint, or else from the start, up to the point. */
uint64_t checkpoints_steps_to(Analysis *analysis, const Process *process, Point point);
/* Saves the playhead's present state, with `save` or else with playhead_archive(). */
void checkpoints_add(Analysis *analysis, Playhead *playhead, CheckpointKind kind, Archiver save,
                     void *subject);
void checkpoints_remove(Analysis *analysis, const Process *process, guint index);
/* NULL if it has none. */
const Checkpoint *checkpoints_resume_point(Analysis *analysis, const Process *process,
                                           guint *index);
void checkpoints_drop_up_to(Analysis *analysis, const Process *process, uint64_t step);
/* Drops regular ones while that leaves no gap of more steps. */
void checkpoints_thin(Analysis *analysis, const Process *process, uint64_t widest_gap);

#endif
