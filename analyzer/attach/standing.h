/* What a stopped thread's stack says about the locks that it may hold. */
#ifndef HEAPLEDGER_ATTACH_STANDING_H
#define HEAPLEDGER_ATTACH_STANDING_H

#include "attach/anatomy.h"
#include "common/pause/state.h"

/* For calling the loader and malloc. Better is higher. */
typedef enum {
  UNFIT,
  FIT_AS_FAR_AS_SEEN, /* The walk ended early, as it does in generated code. */
  FIT,
} Fitness;

typedef struct {
  Fitness fitness;
  /* It holds a lock that a visit needs, while it runs code that may wait for any other thread. */
  bool is_in_the_way;
  bool is_in_recorder; /* It may be using a recording's memory. */
  bool is_at_rest;     /* It is in nobody's way, and letting it run would free no lock. */
} Standing;

typedef struct {
  Anatomy *anatomy;
  AddressRange fork, module_walk;
} Surveyor;

Surveyor surveyor_of(Anatomy *anatomy);
Standing standing_of(const Surveyor *surveyor, const Thread *thread);

#endif
