/* Runs the planner, which reads symbols and decodes instructions outside the traced process. Each
 * program asks for itself, so it does not matter who started it, or how. */
#ifndef HEAPLEDGER_DIVERT_PLANNER_H
#define HEAPLEDGER_DIVERT_PLANNER_H

#include "common/allocators/plan.h"

typedef struct {
  const char *path;
  Families families;
  uint64_t cells; /* Less the load bias. */
  void *code;     /* A page of the module's code. */
} PlanRequest;

/* `plan` is in a shared mapping, and zeroed. Returns why there is no plan to follow, or NULL. */
const char *planner_ask(PlanRequest request, Plan *plan);

#endif
