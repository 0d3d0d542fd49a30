/* The windows and the levels of some of a process's blocks, as they are being counted. */
#ifndef HEAPLEDGER_INDEX_ACCOUNT_H
#define HEAPLEDGER_INDEX_ACCOUNT_H

#include "index/levels.h"
#include "index/windows.h"
#include "replay/state.h"

/* Where the blocks of one bin are counted. */
typedef struct {
  BinId group; /* 0 until its first block. */
  uint32_t category_level, heap_level;
} Route;

typedef struct {
  Windows *windows;
  Levels *levels;
  Vector routes; /* Route, for each own bin. */
  bool by_rules; /* Categories are those of this analysis, and not the default ones. */
} Account;

/* At the process's start, or as a place to load into. */
Account account_new(const ProcessState *state, bool by_rules);
void account_clear(Account *account);

void account_add_route(Account *account, const ProcessState *state, const Block *block,
                       Route *route);

static inline const Route *account_route(Account *account, const ProcessState *state,
                                         const Block *block) {
  Route *route = VECTOR_AT(&account->routes, Route, block->bin - account->windows->first_group);
  if (G_UNLIKELY(!route->group)) account_add_route(account, state, block, route);
  return route;
}

static inline void account_allocate(Account *account, const ProcessState *state, const Block *block,
                                    Amount amount) {
  const Route *route = account_route(account, state, block);
  const Point *now = &state->figures.now;
  levels_raise(account->levels, route->category_level, amount.bytes, now);
  levels_raise(account->levels, route->heap_level, amount.bytes, now);
  windows_allocate(account->windows, route->group, amount, now, block->flags & BLOCK_REMAINDER);
}

static inline void account_release(Account *account, const ProcessState *state, const Block *block,
                                   Amount amount) {
  const Route *route = account_route(account, state, block);
  levels_lower(account->levels, route->category_level, amount.bytes);
  levels_lower(account->levels, route->heap_level, amount.bytes);
  windows_release(account->windows, route->group, amount);
}

void account_finish(Account *account, Point end);
void account_archive(Account *account, const ProcessState *state, Archive *archive);

#endif
