#include "index/account.h"

#include "analysis/classifier.h"

Account account_new(const ProcessState *state, bool by_rules) {
  return (Account){windows_new(live_first_own_bin(state->live), process_start(state->process)),
                   levels_new(state->process), .by_rules = by_rules};
}

void account_clear(Account *account) {
  g_clear_pointer(&account->windows, windows_free);
  g_clear_pointer(&account->levels, levels_free);
  vector_clear(&account->routes);
}

/* The total is the level of malloc's or mmap's heap, so only a pool has one of its own. */
void account_add_route(Account *account, const ProcessState *state, const Block *block,
                       Route *route) {
  Analysis *analysis = state->analysis;
  const Bin *bin = state_bin(state, block);
  CategoryId category = (account->by_rules ? category_of : default_category_of)(analysis, bin);
  route->group = bin->group;
  route->category_level = levels_of_category(account->levels, analysis->categories, category);
  if (bin->heap >= HEAP_FIRST_DECLARED)
    route->heap_level = levels_of_heap(account->levels, bin->heap);
}

void account_finish(Account *account, Point end) {
  levels_read(account->levels, end.time);
  windows_finish(account->windows, end);
}

void account_archive(Account *account, const ProcessState *state, Archive *archive) {
  windows_archive(account->windows, live_bin_limit(state->live), archive);
  levels_archive(account->levels, state->analysis, archive);
  archive_require(archive, windows_count(account->windows) < MAX_WINDOWS);
}
