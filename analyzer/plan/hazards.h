/* What would make a plan harm the program, or miss some of its calls. Each returns the first such
 * thing as a clause, for the caller to free; or NULL. */
#ifndef HEAPLEDGER_PLAN_HAZARDS_H
#define HEAPLEDGER_PLAN_HAZARDS_H

#include "plan/parts.h"

/* A jump into what a patch overwrites, or a call of the allocator's core from outside it. */
char *find_stray_branch(const Parts *parts, const Plan *plan);

/* A function that starts inside what a patch overwrites. A pointer may lead there. */
char *find_side_door(const Parts *parts, const Plan *plan);

/* An entry point that may take other arguments than its name says. */
char *find_false_name(const Parts *parts);

#endif
