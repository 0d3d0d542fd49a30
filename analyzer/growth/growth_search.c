#include "growth/growth_search.h"

#include "base/order.h"
#include "growth/growing_nodes.h"

#include <float.h>
#include <math.h>

enum {
  START_UP_PART = 10, /* See is_start_up(). */
  MAX_CHOICES = 10,   /* See drop_replacements(). */
  REFILL_PART = 20,   /* See is_refill(). */
  IDLE_PART = 8,      /* A pause of this fraction of the time is an idle spell. */
};
static const uint64_t LONGEST_START_UP = 5 * NS_PER_SECOND;

typedef struct {
  const Windows *windows;
  GrowthRules rules;
  double progress[MAX_WINDOWS + 1];
  FloorSeries like;
} Search;

typedef struct {
  Trend trend;
  Floors floors;
  GrowthFinding finding;
} Grower;

static void search_start(Search *search, const Windows *windows, GrowthRules rules) {
  *search =
      (Search){windows, rules,
               .like = {windows_count(windows), search->progress, .min_bytes = rules.min_bytes,
                        .may_tear_down = rules.exited, .sample_interval = rules.sample_interval}};
  windows_progress(windows, search->progress);
}

/* The one in which that share of the run is over. */
static size_t window_from(const Search *search, double share) {
  size_t window = 0;
  while (window < search->like.count &&
         search->progress[window + 1] < share * search->progress[search->like.count])
    window++;
  return window;
}

/* ---- Findings -------------------------------------------------------------------------------- */

/* A window with an idle spell counts only for its busy time. */
static uint64_t working_time(const Window *window, uint64_t span) {
  uint64_t duration = window[1].start_time - window->start_time;
  return duration > span / IDLE_PART ? MIN(duration, window->busy_time) : duration;
}

static GrowthDetail describe(const Search *search, const Floors *floors, Trend trend) {
  const Window *first = windows_at(search->windows, trend.from);
  const Window *last = windows_at(search->windows, trend.to - 1);
  uint64_t span = last[1].start_time - first->start_time, duration = 0, allocations = 0;
  for (const Window *window = first; window <= last; window++) {
    duration += working_time(window, span);
    allocations += window->allocations;
  }
  GrowthDetail detail = {
      .start_time = first[1].start_time - working_time(first, span),
      .end_time = last->start_time + working_time(last, span),
      .bytes_per_second = duration ? (double)trend.bytes * NS_PER_SECOND / duration : 0,
      .bytes_per_allocation = (double)trend.bytes / MAX(allocations, 1),
      .reached_bytes = floors->series.floor[trend.to],
      .live_bytes = floors->last_bytes,
  };
  for (size_t point = 0; point < GROWTH_CURVE_POINTS; point++)
    detail.curve[point] =
        floors->series.floor[window_from(search, (point + 0.5) / GROWTH_CURVE_POINTS)];
  return detail;
}

/* A program that loads and then computes or waits allocates throughout its busy time. Only the
 * clock tells it from a server that grew and fell idle. */
static bool is_start_up(GrowthRules rules, uint64_t time) {
  uint64_t life = excess(rules.end_time, rules.start_time);
  return excess(time, rules.start_time) < MIN(LONGEST_START_UP, life / START_UP_PART);
}

/* Takes the node's stacks, and names it after the one that grew most. */
static void take(const Search *search, const GrowingNode *node, GArray *growers) {
  Trend trend = node->trend;
  Shifts shifts = {0};
  const Member *heaviest = node->group.first;
  int64_t most = INT64_MIN;
  uint32_t stacks = 0;
  GArray *members = search->rules.members;
  FOR_EACH_MEMBER(member, node->group) {
    if (member->taken) continue;
    member->taken = true;
    shifts_add_member(&shifts, search->windows, member, 1);
    int64_t gain = (int64_t)member_gain(search->windows, member, trend.from, trend.to).bytes;
    stacks += gain > 0;
    if (gain > 0 && members) g_array_append_val(members, member->bin->stack);
    if (gain > most) most = gain, heaviest = member;
  }
  Floors floors = shifts_accumulate(&shifts, &search->like);
  Amount gain = floors_gain(&floors, trend.from, trend.to);
  Amount amount = {trend.bytes,
                   MAX((double)gain.blocks * trend.bytes / MAX(gain.bytes, 1) + 0.5, 1)};
  Grower grower = {trend,
                   floors,
                   {heaviest->bin->stack, heaviest->bin->group, heaviest->bin->heap, amount,
                    describe(search, &floors, trend)}};
  grower.finding.detail.end_member = members ? members->len : 0;
  grower.finding.detail.first_member = members ? members->len - stacks : 0;
  grower.finding.detail.stacks = MAX(stacks, 1);
  grower.finding.detail.scattered = node->is_rest && stacks > 1;
  if (!is_start_up(search->rules, grower.finding.detail.end_time))
    g_array_append_val(growers, grower);
}

static int compare_growers(const void *a, const void *b) {
  const GrowthFinding *left = &((const Grower *)a)->finding, *right = &((const Grower *)b)->finding;
  return ORDER_OF(right->amount.bytes, left->amount.bytes) ?: ORDER_OF(left->order, right->order);
}

/* The largest first. The stacks of no growing node are judged together. */
static void find_growers(const Search *search, Group all, const Code *code, GArray *growers) {
  g_autoptr(GArray) nodes = growing_nodes(search->windows, all, &search->like, code);
  for (guint i = 0; i < nodes->len; i++)
    take(search, &g_array_index(nodes, GrowingNode, i), growers);
  Shifts shifts = shifts_of_heap(search->windows);
  FOR_EACH_MEMBER(member, all)
    if (member->taken) shifts_add_member(&shifts, search->windows, member, -1);
  FloorSeries like = search->like;
  like.is_mixed = true;
  GrowingNode rest = {all, shifts_growth(&shifts, &like), .is_rest = true};
  if (rest.trend.verdict == TREND_GROWING) take(search, &rest, growers);
  g_array_sort(growers, compare_growers);
}

/* ---- Replacements ---------------------------------------------------------------------------- */

static uint64_t sampling_error(const Search *search, uint64_t bytes) {
  return trend_sampling_error(search->rules.sample_interval, bytes);
}

/* What the stacks that no longer allocate gave up between two windows, if they did so steadily. */
static Amount find_drain(const Search *search, Group all, size_t from, size_t to) {
  size_t halfway = (from + to) / 2, stopped = excess(from, (to - from) / 4);
  Amount early = {0}, late = {0};
  FOR_EACH_MEMBER(member, all) {
    if (member_rises_from(member, stopped)) continue;
    amount_subtract(&early, member_gain(search->windows, member, from, halfway));
    amount_subtract(&late, member_gain(search->windows, member, halfway, to));
  }
  Amount sum = {early.bytes + late.bytes, early.blocks + late.blocks};
  uint64_t least = MIN(early.bytes, late.bytes);
  return least + sampling_error(search, least) > sum.bytes / 4 ? sum : (Amount){0};
}

/* How far a gain is from a drain in bytes, and in the size of its blocks. */
static double distance(const Search *search, Amount gain, Amount drain) {
  double miss = fabs((double)gain.bytes - (double)drain.bytes);
  double error = (double)sampling_error(search, drain.bytes);
  double unlike = fabs((double)gain.bytes - (double)gain.blocks * drain.bytes / drain.blocks);
  return miss > drain.bytes / 4.0 + error ? INFINITY : MAX(miss, error / 2) + unlike;
}

/* The largest growers are one each, and all others share the last. */
static size_t choice_of(size_t rank) { return MIN(rank, MAX_CHOICES - 1); }

/* Some sites only take the place of others, as the new rows of a table do: in the last quarter they
 * gain just what is drained. Drops the set that comes closest to that. Returns whether the sites
 * instead gain less in as many blocks, as smaller rows would, or a leak beside a backlog. */
static bool drop_replacements(const Search *search, Group all, GArray *found) {
  const Grower *growers = (void *)found->data;
  size_t to = 0;
  for (size_t i = 0; i < found->len; i++) to = MAX(to, growers[i].trend.to);
  size_t from =
      window_from(search, 0.75 * search->progress[to] / search->progress[search->like.count]);
  Amount drain = to ? find_drain(search, all, from, to) : (Amount){0}, gains[MAX_CHOICES] = {0};
  for (size_t i = 0; i < found->len; i++)
    amount_add(&gains[choice_of(i)], floors_gain(&growers[i].floors, from, to));
  double least = DBL_MAX;
  unsigned best = 0;
  for (unsigned set = 1; drain.blocks && set < 1U << MAX_CHOICES; set++) {
    Amount sum = {0};
    for (int i = 0; i < MAX_CHOICES; i++)
      if (set >> i & 1) amount_add(&sum, gains[i]);
    double next = distance(search, sum, drain);
    if (next <= least) least = next, best = set;
  }
  for (size_t i = found->len; i-- > 0;)
    if (best >> choice_of(i) & 1 && gains[choice_of(i)].bytes) g_array_remove_index(found, i);
  Amount sum = {0};
  for (int i = 0; i < MAX_CHOICES; i++) amount_add(&sum, gains[i]);
  return !best && sum.bytes < drain.bytes &&
         ABS((int64_t)(sum.blocks - drain.blocks)) < (int64_t)drain.blocks / 4;
}

/* Whether the gain only brings the heap back to where it was as that began, in bytes and in blocks
 * alike, as when a table's rows are first removed and then replaced. */
static bool is_refill(const Search *search, const Grower *grower) {
  Trend trend = grower->trend;
  Amount gain = floors_gain(&grower->floors, trend.from, trend.to), miss = {0};
  for (size_t i = 0; i < trend.to; i++) amount_add(&miss, windows_at(search->windows, i)->net);
  Amount before = windows_at(search->windows, trend.from)->high.amount;
  Amount earlier = windows_at(search->windows, excess(trend.from, 1))->high.amount;
  amount_subtract(&miss, earlier.bytes > before.bytes ? earlier : before);
  return ABS((int64_t)miss.bytes) < (int64_t)gain.bytes / REFILL_PART &&
         ABS((int64_t)miss.blocks) < (int64_t)gain.blocks / REFILL_PART;
}

/* Returns what drop_replacements() does. */
static bool search_stacks(const Search *search, const GArray *bins, const Code *code,
                          GArray *growers) {
  g_auto(Vector) room = {0};
  g_autoptr(GArray) members = members_gather(search->windows, bins, window_from(search, 0.5),
                                             window_from(search, 1 - TREND_MARGIN), &room);
  if (!members->len) return false;
  Group all = {&g_array_index(members, Member, 0), &g_array_index(members, Member, members->len)};
  find_growers(search, all, code, growers);
  bool is_offset = drop_replacements(search, all, growers);
  for (guint i = growers->len; i-- > 0;)
    if (is_refill(search, &g_array_index(growers, Grower, i))) g_array_remove_index(growers, i);
  return is_offset;
}

/* ---- The verdict ----------------------------------------------------------------------------- */

/* A server does at the end what it did before. A batch job has moved on to other stacks. This finds
 * one with too little code for process_is_job(), but not a compiler or a test suite. */
static bool has_moved_on(const Search *search) {
  const Windows *windows = search->windows;
  g_auto(Vector) goes_on = {0}; /* bool, for each group */
  for (size_t i = window_from(search, 0.75); i < windows_count(windows); i++) {
    FOR_EACH_CHANGE(change, windows, i) {
      bool only_freed = !change->rise && change->net.bytes;
      *VECTOR_AT(&goes_on, bool, change->group - windows->first_group) |= !only_freed;
    }
  }
  int64_t votes = 0;
  for (size_t i = window_from(search, 0.25), end = window_from(search, 0.5); i < end; i++) {
    FOR_EACH_CHANGE(change, windows, i) {
      votes += *VECTOR_AT(&goes_on, bool, change->group - windows->first_group) ? -1 : 1;
    }
  }
  return votes > 0;
}

/* Those before the last twentieth of the allocations. Start-up's may outnumber the load's. */
static size_t count_busy_windows(const Search *search) {
  const Windows *windows = search->windows;
  size_t count = windows_count(windows);
  uint64_t all = 0, idle = 0;
  for (size_t i = 0; i < count; i++)
    if (!is_start_up(search->rules, windows_at(windows, i)->start_time))
      all += windows_at(windows, i)->allocations;
  while (count && (idle += windows_at(windows, count - 1)->allocations) < all / 20) count--;
  return count;
}

/* A server's timers go on after its load has ended, and make any growth look like a plateau. */
static bool grew_while_busy(const Search *search, const Shifts *shifts) {
  FloorSeries busy = search->like;
  busy.count = count_busy_windows(search);
  if (search->progress[busy.count] > 1 - 1.0 / IDLE_PART || !shifts_judge(shifts, &busy).bytes)
    return false;
  uint64_t end = windows_at(search->windows, busy.count - 1)->start_time;
  return end > search->rules.start_time + GROWTH_SHORTEST_RUN && !is_start_up(search->rules, end);
}

/* Windows say nothing of a time without allocations, but the clock does: a heap that has gained
 * nothing since start-up is steady, and so is one of a few blocks that has not since midlife. */
static TrendVerdict judge_heap(const Search *search) {
  GrowthRules rules = search->rules;
  uint64_t life = excess(rules.end_time, rules.start_time);
  if (life < GROWTH_SHORTEST_RUN) return TREND_TOO_SHORT;
  Shifts shifts = shifts_of_heap(search->windows);
  uint64_t since_start_up = 0, since_midlife = 0;
  for (size_t i = 0; i < search->like.count; i++) {
    const Window *window = windows_at(search->windows, i);

    uint64_t rise = MAX((int64_t)window->net.bytes, 0);
    if (!is_start_up(rules, window->start_time)) since_start_up += rise;
    if (window->end.time > rules.start_time + life / 2) since_midlife += rise;
  }
  TrendVerdict verdict = shifts_judge(&shifts, &search->like).verdict;
  uint64_t gain = verdict == TREND_FEW_WINDOWS ? since_midlife : since_start_up;
  if (gain < rules.min_bytes && verdict != TREND_FEW_SAMPLES) return TREND_STEADY;
  bool has_slowed = verdict == TREND_STEADY || verdict == TREND_UNSETTLED;
  return has_slowed && grew_while_busy(search, &shifts) ? TREND_FELL_IDLE : verdict;
}

/* Growth that is next to nothing beside the heap does not lift a doubt about the rest. */
static TrendVerdict judge_with_sites(const Search *search, TrendVerdict heap,
                                     const GArray *growers) {
  uint64_t bytes = 0, late_bytes = 0;
  for (guint i = 0; i < growers->len; i++) {
    Trend trend = g_array_index(growers, Grower, i).trend;
    bytes += trend.bytes;
    if (search->progress[trend.from] > TREND_MARGIN) late_bytes += trend.bytes;
  }
  if (!bytes || heap == TREND_TOO_SHORT) return heap == TREND_GROWING ? TREND_UNSETTLED : heap;
  if (search->rules.exited && late_bytes > bytes / 2 && has_moved_on(search))
    return TREND_IN_PHASES;
  uint64_t peak = windows_at(search->windows, windows_highest(search->windows))->high.amount.bytes;
  return trend_doubt(heap) && bytes < peak / GROWTH_WHOLE_HEAP_PART ? heap : TREND_GROWING;
}

GArray *growth_search(const Windows *windows, const GArray *bins, const Code *code,
                      GrowthRules rules, TrendVerdict *verdict) {
  Search search;
  search_start(&search, windows, rules);
  g_autoptr(GArray) growers = g_array_new(false, false, sizeof(Grower));
  bool is_offset = search_stacks(&search, bins, code, growers);
  *verdict = judge_with_sites(&search, judge_heap(&search), growers);
  if (*verdict == TREND_GROWING && is_offset) *verdict = TREND_OFFSET;
  if (*verdict == TREND_FELL_IDLE) {
    search.like.count = count_busy_windows(&search);
    search_stacks(&search, bins, code, g_array_set_size(growers, 0));
  }
  GArray *findings = g_array_new(false, false, sizeof(GrowthFinding));
  for (guint i = 0; i < growers->len; i++)
    g_array_append_val(findings, g_array_index(growers, Grower, i).finding);
  return findings;
}
