#include "index/account.h"

#include "analysis/classifier.h"

enum { PREFETCH_DISTANCE = 16 };

Account account_new(const ProcessState *state, bool by_rules) {
  return (Account){windows_new(live_first_own_bin(state->live), process_start(state->process)),
                   levels_new(state->process), .state = state, .by_rules = by_rules};
}

void account_clear(Account *account) {
  g_clear_pointer(&account->chore, chore_free);
  g_clear_pointer(&account->windows, windows_free);
  g_clear_pointer(&account->levels, levels_free);
  vector_clear(&account->waiting);
  vector_clear(&account->counting);
  vector_clear(&account->routes);
}

/* The total is the level of malloc's or mmap's heap, so only a pool has one of its own. */
static G_GNUC_NO_INLINE void add_route(Account *account, BinId id, Route *route) {
  Analysis *analysis = account->state->analysis;
  const Bin *bin = bins_at(account->state->bins, id);
  CategoryId category = (account->by_rules ? category_of : default_category_of)(analysis, bin);
  route->group = bin->group;
  route->category_level = levels_of_category(account->levels, analysis->categories, category);
  if (heap_kind(bin->heap) == ON_POOLS)
    route->heap_level = levels_of_heap(account->levels, bin->heap);
}

/* On the replay's thread, since it adds categories. */
static void take_waiting(Account *account) {
  if (account->chore) chore_wait(account->chore);
  Vector emptied = account->counting;
  account->counting = account->waiting;
  account->counting_count = account->waiting_count;
  account->waiting = emptied;
  account->waiting_count = 0;
  const Posting *postings = account->counting.items;
  BinId first = account->windows->first_group;
  for (size_t i = 0; i < account->counting_count; i++) {
    if (postings[i].kind == POSTING_READING) continue;
    Route *route = VECTOR_AT(&account->routes, Route, postings[i].bin - first);
    if (G_UNLIKELY(!route->group)) add_route(account, postings[i].bin, route);
  }
}

static void count_block(Windows *windows, Levels *levels, const Posting *posting, Route route) {
  uint64_t bytes = posting->amount.bytes;
  if (posting->kind == POSTING_RELEASE) {
    levels_lower(levels, route.category_level, bytes);
    levels_lower(levels, route.heap_level, bytes);
    windows_release(windows, route.group, posting->amount);
  } else {
    levels_raise(levels, route.category_level, bytes, &posting->point);
    levels_raise(levels, route.heap_level, bytes, &posting->point);
    windows_allocate(windows, route.group, posting->amount, &posting->point,
                     posting->kind == POSTING_REMAINDER);
  }
}

static void count_postings(void *self) {
  const Account *account = self; /* The replay writes beside these fields, so each is read once. */
  Windows *windows = account->windows;
  Levels *levels = account->levels;
  const Route *routes = account->routes.items;
  BinId first = windows->first_group;
  const Posting *posting = account->counting.items;
  for (size_t left = account->counting_count; left > 0; left--, posting++) {
    if (left > PREFETCH_DISTANCE && posting[PREFETCH_DISTANCE].kind != POSTING_READING)
      windows_prefetch(windows, routes[posting[PREFETCH_DISTANCE].bin - first].group);
    if (G_UNLIKELY(posting->kind == POSTING_READING))
      levels_read(levels, posting->point.time);
    else
      count_block(windows, levels, posting, routes[posting->bin - first]);
  }
}

void account_hand_over(Account *account) {
  take_waiting(account);
  if (!account->chore) account->chore = chore_new(count_postings);
  chore_start(account->chore, account);
}

static void settle(Account *account) {
  take_waiting(account);
  count_postings(account);
}

void account_read_levels(Account *account) {
  account_post(account, 0, POSTING_READING, (Amount){0})->point.time =
      account->state->figures.now.time;
}

void account_finish(Account *account) {
  account_read_levels(account);
  settle(account);
  windows_finish(account->windows, account->state->figures.now);
}

Windows *account_take_windows(Account *account) {
  Windows *windows = g_steal_pointer(&account->windows);
  account_clear(account);
  return windows;
}

void account_archive(Account *account, Archive *archive) {
  settle(account);
  windows_archive(account->windows, live_bin_limit(account->state->live), archive);
  levels_archive(account->levels, account->state->analysis, archive);
  archive_require(archive, windows_count(account->windows) < MAX_WINDOWS);
}
