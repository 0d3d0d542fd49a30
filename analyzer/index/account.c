#include "index/account.h"

#include "analysis/classifier.h"

typedef struct {
  BinId group; /* 0 until the bin's first block. */
  uint32_t category_level, heap_level;
} Route;

Account account_new(const ProcessState *state, bool by_rules) {
  return (Account){windows_new(live_first_own_bin(state->live), process_start(state->process)),
                   levels_new(state->process), state, by_rules,
                   .postings = g_new(Posting, MOST_POSTINGS)};
}

void account_clear(Account *account) {
  g_clear_pointer(&account->windows, windows_free);
  g_clear_pointer(&account->levels, levels_free);
  g_clear_pointer(&account->postings, g_free);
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

static void find_routes(Account *account, Route routes[static MOST_POSTINGS]) {
  BinId first = account->windows->first_group;
  for (size_t i = 0; i < account->posting_count; i++) {
    BinId bin = account->postings[i].bin;
    Route *route = VECTOR_AT(&account->routes, Route, bin - first);
    if (G_UNLIKELY(!route->group)) add_route(account, bin, route);
    routes[i] = *route;
  }
}

void account_count_postings(Account *account) {
  Route routes[MOST_POSTINGS];
  find_routes(account, routes);
  for (size_t i = 0; i < account->posting_count; i++)
    windows_prefetch(account->windows, routes[i].group);
  for (size_t i = 0; i < account->posting_count; i++) {
    const Posting *posting = &account->postings[i];
    uint64_t bytes = posting->amount.bytes;
    if (posting->kind == POSTING_RELEASE) {
      levels_lower(account->levels, routes[i].category_level, bytes);
      levels_lower(account->levels, routes[i].heap_level, bytes);
      windows_release(account->windows, routes[i].group, posting->amount);
    } else {
      levels_raise(account->levels, routes[i].category_level, bytes, &posting->point);
      levels_raise(account->levels, routes[i].heap_level, bytes, &posting->point);
      windows_allocate(account->windows, routes[i].group, posting->amount, &posting->point,
                       posting->kind == POSTING_REMAINDER);
    }
  }
  account->posting_count = 0;
}

void account_read_levels(Account *account) {
  account_count_postings(account);
  levels_read(account->levels, account->state->figures.now.time);
}

void account_finish(Account *account) {
  account_read_levels(account);
  windows_finish(account->windows, account->state->figures.now);
}

Windows *account_take_windows(Account *account) {
  Windows *windows = g_steal_pointer(&account->windows);
  account_clear(account);
  return windows;
}

void account_archive(Account *account, Archive *archive) {
  account_count_postings(account);
  windows_archive(account->windows, live_bin_limit(account->state->live), archive);
  levels_archive(account->levels, account->state->analysis, archive);
  archive_require(archive, windows_count(account->windows) < MAX_WINDOWS);
}
