#include "growth/growth_search.h"

#include "base/order.h"
#include "growth/growing_nodes.h"

enum {
  START_UP_PART = 10, /* See is_start_up(). */
  MAX_CHOICES = 10,   /* See find_replacements(). */
  IDLE_PART = 8,      /* See working_time(). */
};
static const uint64_t SHORTEST_RUN = NS_PER_SECOND, LONGEST_START_UP = 5 * NS_PER_SECOND;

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

static size_t window_from(const Search *search, double progress) {
  size_t window = 0;
  while (window < search->like.count && search->progress[window + 1] < progress) window++;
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
  FOR_EACH_MEMBER(member, node->group) {
    if (member->taken) continue;
    member->taken = true;
    shifts_add_member(&shifts, member, 1);
    int64_t gain = member_gain(member, trend.from, trend.to);
    stacks += gain > 0;
    if (gain > most) most = gain, heaviest = member;
  }
  Floors floors = shifts_accumulate(&shifts, &search->like);
  uint64_t bytes = excess(floors.series.floor[trend.to], floors.series.floor[trend.from]);
  double blocks = (double)excess(floors.blocks[trend.to], floors.blocks[trend.from]);
  Amount amount = {trend.bytes, MAX(blocks * trend.bytes / MAX(bytes, 1) + 0.5, 1)};
  Grower grower = {
      trend,
      floors,
      {heaviest->bin->stack, heaviest->bin->group, amount, describe(search, &floors, trend)}};
  grower.finding.detail.stacks = MAX(stacks, 1);
  grower.finding.detail.scattered = node->is_rest && stacks > 1;
  if (!is_start_up(search->rules, grower.finding.detail.end_time))
    g_array_append_val(growers, grower);
}

static int compare_growers(const void *a, const void *b) {
  const GrowthFinding *left = &((const Grower *)a)->finding, *right = &((const Grower *)b)->finding;
  return ORDER_OF(right->amount.bytes, left->amount.bytes) ?: ORDER_OF(left->order, right->order);
}

/* Grower, the largest first. The stacks of no growing node are judged together. */
static GArray *find_growers(const Search *search, Group all, const Code *code) {
  GArray *growers = g_array_new(false, false, sizeof(Grower));
  g_autoptr(GArray) nodes = growing_nodes(all, &search->like, code);
  for (guint i = 0; i < nodes->len; i++)
    take(search, &g_array_index(nodes, GrowingNode, i), growers);
  Shifts shifts = {0};
  FOR_EACH_MEMBER(member, all) if (!member->taken) shifts_add_member(&shifts, member, 1);
  GrowingNode rest = {all, shifts_judge(&shifts, &search->like), .is_rest = true};
  if (rest.trend.verdict == TREND_GROWING) take(search, &rest, growers);
  g_array_sort(growers, compare_growers);
  return growers;
}

/* The largest growers are one each, and all others share the last. */
static size_t choice_of(size_t rank) { return MIN(rank, MAX_CHOICES - 1); }

/* Some sites only take the place of others, as the new rows of a table do: in the last quarter they
 * gain just what the stacks that no longer allocate give up, at a steady pace. Returns the set
 * of choices that comes closest to that amount, if it is within a quarter. */
static unsigned find_replacements(const Search *search, Group all, const Grower *growers,
                                  size_t count) {
  size_t to = 0;
  for (size_t i = 0; i < count; i++) to = MAX(to, growers[i].trend.to);
  size_t from = window_from(search, search->progress[to] * 3 / 4);
  size_t halfway = window_from(search, search->progress[to] * 7 / 8);
  size_t stopped = window_from(search, search->progress[to] * 11 / 16);
  int64_t early = 0, late = 0;
  FOR_EACH_MEMBER(member, all) {
    if (member_rises_from(member, stopped)) continue;
    early -= member_gain(member, from, halfway);
    late -= member_gain(member, halfway, to);
  }
  int64_t left = early + late;
  int64_t error = (int64_t)trend_sampling_error(search->rules.sample_interval, left, left);
  if (left <= 0 || ABS(early - late) > left / 2 + error) return 0;
  int64_t gains[MAX_CHOICES] = {0}, least = left / 4 + error;
  for (size_t i = 0; i < count; i++)
    gains[choice_of(i)] +=
        (int64_t)(growers[i].floors.series.floor[to] - growers[i].floors.series.floor[from]);
  unsigned best = 0;
  for (unsigned set = 1; set < 2U << choice_of(count - 1); set++) {
    int64_t miss = left;
    for (int i = 0; i < MAX_CHOICES; i++) miss -= (set >> i & 1) * gains[i];
    if (ABS(miss) < least) least = ABS(miss), best = set;
  }
  return best;
}

/* ---- The verdict ----------------------------------------------------------------------------- */

/* A server does at the end what it did before. A batch job has moved on to other stacks. */
static bool has_moved_on(const Search *search) {
  const Windows *windows = search->windows;
  g_auto(Vector) is_late = {0}; /* bool, for each group */
  for (size_t i = window_from(search, 0.75); i < windows_count(windows); i++)
    FOR_EACH_CHANGE(change, windows, i)
      *VECTOR_AT(&is_late, bool, change->group - windows->first_group) |=
          change->rise > 0 || !change->net.bytes;
  int64_t votes = 0;
  for (size_t i = window_from(search, 0.25); i < window_from(search, 0.5); i++)
    FOR_EACH_CHANGE(change, windows, i)
      votes += *VECTOR_AT(&is_late, bool, change->group - windows->first_group) ? -1 : 1;
  return votes > 0;
}

static TrendVerdict judge_heap(const Search *search) {
  GrowthRules rules = search->rules;
  uint64_t life = excess(rules.end_time, rules.start_time), last_change = 0;
  Shifts shifts = {0};
  for (size_t i = 0; i < search->like.count; i++) {
    const Window *window = windows_at(search->windows, i);
    shifts.of_window[i] = (Shift){window->net, window->dip};
    if (window->allocations) last_change = MAX(window->start_time, window->high.point.time);
  }
  TrendVerdict verdict = shifts_judge(&shifts, &search->like).verdict;
  if (life < SHORTEST_RUN) return TREND_TOO_SHORT;
  bool rested = last_change < rules.start_time + life / 2 && verdict == TREND_FEW_WINDOWS;
  return rested || (is_start_up(rules, last_change) && !rules.sample_interval) ? TREND_STEADY
                                                                               : verdict;
}

TrendVerdict growth_of_whole_heap(const Windows *windows, GrowthRules rules) {
  Search search;
  search_start(&search, windows, rules);
  return judge_heap(&search);
}

GArray *growth_search(const Windows *windows, const GArray *bins, const Code *code,
                      GrowthRules rules, TrendVerdict *verdict) {
  Search search;
  search_start(&search, windows, rules);
  *verdict = judge_heap(&search);
  GArray *findings = g_array_new(false, false, sizeof(GrowthFinding));
  g_auto(Vector) room = {0};
  g_autoptr(GArray) members = members_gather(windows, bins, window_from(&search, 0.5), &room);
  if (!members->len) return findings;

  Group all = {&g_array_index(members, Member, 0), &g_array_index(members, Member, members->len)};
  g_autoptr(GArray) found = find_growers(&search, all, code);
  Grower *growers = (void *)found->data;
  unsigned replacements = found->len ? find_replacements(&search, all, growers, found->len) : 0;
  int64_t late_bytes = 0; /* Less those of the sites that grew all along. */
  for (guint i = 0; i < found->len; i++) {
    if (replacements >> choice_of(i) & 1) continue;
    g_array_append_val(findings, growers[i].finding);
    late_bytes +=
        (search.progress[growers[i].trend.from] > 0.25 ? 1 : -1) * (int64_t)growers[i].trend.bytes;
  }
  if (findings->len && *verdict != TREND_TOO_SHORT)
    *verdict =
        rules.exited && late_bytes > 0 && has_moved_on(&search) ? TREND_IN_PHASES : TREND_GROWING;
  else if (*verdict == TREND_GROWING)
    *verdict = TREND_UNSETTLED;
  return findings;
}
