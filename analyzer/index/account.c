#include "index/account.h"

#include "analysis/classifier.h"

enum {
  FEWEST_POSTINGS = 32,
  CACHED_POSTINGS = 512,    /* For one thread: so many stay in its nearest cache. */
  THREADED_POSTINGS = 8192, /* For two: so many are worth waking the other. */
  CACHED_BINS = 4096,       /* With more, fetching ahead pays. */
  PREFETCH_DISTANCE = 16,
};

Account account_new(const ProcessState *state, bool by_rules) {
  return (Account){windows_new(live_first_own_bin(state->live), process_start(state->process)),
                   levels_new(state->process), .state = state, .by_rules = by_rules};
}

void account_clear(Account *account) {
  g_clear_pointer(&account->chore, chore_free);
  g_clear_pointer(&account->windows, windows_free);
  g_clear_pointer(&account->levels, levels_free);
  vector_clear(&account->waiting);
  account->next = account->end = NULL;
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

static bool is_of_block(const Posting *posting) { return posting->kind <= POSTING_RELEASE; }

static size_t waiting_count(const Account *account) {
  return account->next ? account->next - (Posting *)account->waiting.items : 0;
}

/* On the replay's thread, since it adds categories. */
static void take_waiting(Account *account) {
  if (account->chore) chore_wait(account->chore);
  Vector emptied = account->counting;
  size_t count = account->counting_count = waiting_count(account);
  account->counting = account->waiting;
  account->waiting = emptied;
  account->next = account->end = NULL;
  const Posting *postings = account->counting.items;
  BinId first = account->windows->first_group;
  vector_reserve(&account->routes, live_bin_limit(account->state->live) - first, sizeof(Route));
  Route *routes = account->routes.items;
  for (size_t i = 0; i < count; i++)
    if (is_of_block(&postings[i]) && G_UNLIKELY(!routes[postings[i].bin - first].group))
      add_route(account, postings[i].bin, &routes[postings[i].bin - first]);
}

/* ---- Counting -------------------------------------------------------------------------------- */

ALWAYS_INLINE Point point_of(const Posting *posting, const Point *clock) {
  return (Point){clock->step + (uint32_t)(posting->low_step - clock->step),
                 clock->position + (uint32_t)(posting->low_position - clock->position), clock->time,
                 clock->scans, false};
}

static bool share_levels(const Route *a, const Route *b) {
  return a->category_level == b->category_level && a->heap_level == b->heap_level;
}

/* Counts the blocks from `posting` on that move the same levels, which most do that follow one
 * another. Returns the first posting that it has left. */
static const Posting *count_blocks(Account *account, const Posting *posting, const Posting *end) {
  Windows *windows = account->windows;
  BinId first = windows->first_group;
  const Route *routes = account->routes.items, shared = routes[posting->bin - first];
  const Posting *prefetched_end =
      account->routes.capacity > CACHED_BINS && end - posting > PREFETCH_DISTANCE
          ? end - PREFETCH_DISTANCE
          : posting;
  const Posting *highest = posting;
  Swing swing = {0, INT64_MIN, INT64_MAX};
  for (; posting < end && is_of_block(posting); posting++) {
    const Route *route = &routes[posting->bin - first];
    if (!share_levels(route, &shared)) break;
    if (posting < prefetched_end && is_of_block(posting + PREFETCH_DISTANCE))
      windows_prefetch(windows, routes[posting[PREFETCH_DISTANCE].bin - first].group);
    Amount amount = posting->amount;
    if (posting->kind == POSTING_RELEASE) {
      swing.net = (int64_t)(swing.net - amount.bytes);
      windows_release(windows, route->group, amount);
    } else {
      swing.net = (int64_t)(swing.net + amount.bytes);
      if (G_UNLIKELY(
              windows_allocate(windows, route->group, amount, posting->kind == POSTING_REMAINDER)))
        windows_note_point(windows, point_of(posting, &account->clock),
                           posting->kind == POSTING_REMAINDER);
    }
    highest = swing.net > swing.high ? posting : highest;
    swing.high = MAX(swing.high, swing.net);
    swing.low = MIN(swing.low, swing.net);
  }
  Point at_high = point_of(highest, &account->clock);
  levels_swing(account->levels, shared.category_level, &swing, &at_high);
  levels_swing(account->levels, shared.heap_level, &swing, &at_high);
  return posting;
}

static void count_postings(void *self) {
  Account *account = self;
  const Posting *posting = account->counting.items;
  for (const Posting *end = posting ? posting + account->counting_count : NULL; posting != end;) {
    if (is_of_block(posting)) {
      posting = count_blocks(account, posting, end);
    } else if (posting->kind == POSTING_READING) {
      levels_read(account->levels, posting++->time);
    } else {
      account->clock = (Point){posting->step, posting->position, posting->time, posting->scans, 0};
      windows_advance_clock(account->windows, posting++->time);
    }
  }
}

/* ---- Posting --------------------------------------------------------------------------------- */

void account_make_room(Account *account) {
  if (!account->most_waiting)
    account->most_waiting = threads_help() ? THREADED_POSTINGS : CACHED_POSTINGS;
  if (waiting_count(account) == account->most_waiting) {
    take_waiting(account);
    if (!account->chore) account->chore = chore_new(count_postings);
    chore_start(account->chore, account);
  }
  size_t count = waiting_count(account);
  vector_reserve(&account->waiting, MAX(count + 1, FEWEST_POSTINGS), sizeof(Posting));
  Posting *postings = account->waiting.items;
  account->next = postings + count;
  account->end = postings + MIN(account->waiting.capacity, account->most_waiting);
}

void account_post_clock(Account *account) {
  const Point *now = &account->state->figures.now;
  Posting *posting = account_post(account, POSTING_CLOCK, now->scans);
  posting->time = now->time;
  posting->step = now->step;
  posting->position = now->position;
  account->stamp = account_stamp_of(now);
}

static void settle(Account *account) {
  take_waiting(account);
  count_postings(account);
}

void account_read_levels(Account *account) {
  account_post(account, POSTING_READING, 0)->time = account->state->figures.now.time;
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
