/* Marks and timed scopes, paired up and handed over one at a time: there may be billions. */
#ifndef HEAPLEDGER_TIMELINE_SLICES_H
#define HEAPLEDGER_TIMELINE_SLICES_H

#include "replay/walk.h"

enum { SLICE_UNFINISHED = -1 };

typedef struct {
  uint64_t id;        /* Dense, from 1, in the order of beginning. */
  uint64_t parent_id; /* Of the scope that it lies in, or 0. */
  uint64_t time;      /* On CLOCK_BOOTTIME. */
  int64_t duration;   /* 0 for a mark. SLICE_UNFINISHED if it was open when its process ended. */
  const char *name;   /* Users' text. Lives as long as the analysis. */
  uint64_t stack_hash, parent_stack_hash; /* Of the names down to it, and to its parent or 0. */
  uint64_t first_event, last_event; /* Of its process, during it. With none, last is first - 1. */
  Utid thread;
  StackId stack;
  uint32_t depth; /* From 0. */
  bool is_mark;
} Slice;

/* Called when a slice ends, so for a scope after all that lies in it. */
typedef void (*SliceVisitor)(void *self, const Process *process, const Slice *slice);

typedef struct Slices Slices;

Slices *slices_new(SliceVisitor visit, void *self);
void slices_free(Slices *slices);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Slices, slices_free)

bool process_has_slices(Analysis *analysis, const Process *process);

/* It wants only the processes that have some. */
Walker slices_walker(Slices *slices);

#endif
