/* A leak in a recursive parser, or a vector that many callers push to, is spread over stacks that
 * show no trend of their own. So stacks are also judged together: by the line that allocated, then
 * by ever more of its callers, and at last all that remain. */
#include "growth/growth_search.h"

#include "code/callers.h"
#include "growth/trend.h"

#include <string.h>

enum {
  KEY_FRAMES = 8,
  PREFETCH_DISTANCE = 8,
  MAX_SITES_PER_LINE = 32, /* A stack with a smaller part of its line's growth joins a group. */
};

typedef struct {
  FrameId key[KEY_FRAMES]; /* Its innermost frames past the runtime's, then zeros. */
  const LevelChange *changes;
  uint64_t risen_bytes; /* Over the windows in which it rose, */
  uint32_t rises;       /* and how many those are. */
  bool reported;
  uint64_t weight; /* Scratch. */
} Member;

typedef struct {
  Member *first, *end;
} Group;

typedef struct {
  const LevelHistory *history;
  GrowthRules rules;
  double progress[MAX_WINDOWS + 1];
  GArray *findings;
} Search;

typedef struct {
  FloorSeries series;
  uint64_t blocks[MAX_WINDOWS]; /* At each window's floor. */
  uint64_t last_bytes;
} Levels;

static Group alone(Member *member) { return (Group){member, member + 1}; }

/* Those from `first` on that have the same frame at `depth`. */
static Group subgroup(Member *first, const Member *end, size_t depth) {
  Group group = {first, first};
  while (group.end < end && group.end->key[depth] == first->key[depth]) group.end++;
  return group;
}

/* A quick test that rules out most stacks. */
static bool could_grow(const Search *search, Group group) {
  uint64_t rises = 0, bytes = 0;
  for (const Member *member = group.first; member < group.end; member++) {
    if (member->reported) continue;
    rises += member->rises;
    bytes += member->risen_bytes;
  }
  return rises >= TREND_MIN_STEPS && bytes >= search->rules.min_bytes;
}

/* A stack's changes lie far apart, and most stacks have two. */
static void prefetch_changes(const Member *member, const Member *end) {
  if (end - member <= 2 * PREFETCH_DISTANCE) return;
  __builtin_prefetch(member[2 * PREFETCH_DISTANCE].changes);
  __builtin_prefetch(member[PREFETCH_DISTANCE].changes->next);
}

static void accumulate(const Search *search, const LevelShift *shifts, Levels *levels) {
  *levels = (Levels){.series = {.count = search->history->count,
                                .progress = search->progress,
                                .may_tear_down = search->rules.exited}};
  Amount level = {0};
  for (size_t i = 0; i < levels->series.count; i++) {
    levels->series.floor[i] = level.bytes + shifts[i].dip.bytes;
    levels->blocks[i] = level.blocks + shifts[i].dip.blocks;
    amount_add(&level, shifts[i].net);
  }
  levels->last_bytes = level.bytes;
}

static void add_change(LevelShift *shifts, const LevelChange *change) {
  amount_add(&shifts[change->window].net, change->shift.net);
  amount_add(&shifts[change->window].dip, change->shift.dip);
}

static bool whole_heap_grows(const Search *search) {
  LevelShift shifts[MAX_WINDOWS] = {0};
  for (size_t window = 0; window < search->history->count; window++) {
    const GArray *changes = search->history->windows[window].changes;
    for (guint i = 0; i < changes->len; i++)
      add_change(shifts, &g_array_index(changes, LevelChange, i));
  }
  Levels levels;
  Trend trend;
  accumulate(search, shifts, &levels);
  return trend_find(&levels.series, search->rules.min_total_bytes, &trend);
}

/* Adds up the members that are not reported yet. */
static void add_levels(const Search *search, Group group, Levels *levels) {
  LevelShift shifts[MAX_WINDOWS] = {0};
  for (const Member *member = group.first; member < group.end; member++) {
    prefetch_changes(member, group.end);
    if (member->reported) continue;
    for (const LevelChange *change = member->changes; change; change = change->next)
      add_change(shifts, change);
  }
  accumulate(search, shifts, levels);
}

static void draw_curve(const FloorSeries *series, uint64_t *curve) {
  size_t window = 0;
  for (size_t point = 0; point < GROWTH_CURVE_POINTS; point++) {
    double progress = (point + 0.5) / GROWTH_CURVE_POINTS;
    while (window + 1 < series->count && series->progress[window + 1] < progress) window++;
    curve[point] = series->floor[window];
  }
}

static GrowthFinding describe(const Search *search, const Levels *levels, Trend trend) {
  const LevelWindow *windows = search->history->windows;
  int64_t blocks = (int64_t)(levels->blocks[trend.to] - levels->blocks[trend.from]);
  uint64_t bytes = levels->series.floor[trend.to] - levels->series.floor[trend.from];
  uint64_t allocations = 0;
  for (size_t i = trend.from; i < trend.to; i++) allocations += windows[i].allocations;
  uint64_t duration = windows[trend.to].start_time - windows[trend.from].start_time;
  GrowthDetail detail = {
      .start_time = windows[trend.from].start_time,
      .end_time = windows[trend.to].start_time,
      .bytes_per_second = duration ? (double)bytes * NS_PER_SECOND / duration : 0,
      .bytes_per_allocation = (double)bytes / MAX(allocations, 1),
      .reached_bytes = levels->series.floor[trend.to],
      .live_bytes = levels->last_bytes,
  };
  draw_curve(&levels->series, detail.curve);
  return (GrowthFinding){.amount = {bytes, MAX(blocks, 1)}, .detail = detail};
}

static bool grows(const Search *search, Group group, GrowthFinding *finding) {
  if (!could_grow(search, group)) return false;
  Levels levels;
  Trend trend;
  add_levels(search, group, &levels);
  if (!trend_find(&levels.series, search->rules.min_bytes, &trend)) return false;
  *finding = describe(search, &levels, trend);
  return true;
}

/* Sets each member's weight to its part in the group's growth, and returns the heaviest. */
static const Member *weigh_members(const Search *search, Group group) {
  const Member *heaviest = group.first;
  for (Member *member = group.first; member < group.end; member++) {
    Levels levels;
    add_levels(search, alone(member), &levels);
    member->weight = trend_lasting_gain(&levels.series);
    if (heaviest->reported || member->weight > heaviest->weight) heaviest = member;
  }
  return heaviest;
}

static bool report_if_growing(Search *search, Group group) {
  GrowthFinding finding;
  if (!grows(search, group, &finding)) return false;
  const Member *heaviest = weigh_members(search, group);
  finding.stack = heaviest->changes->stack;
  for (Member *member = group.first; member < group.end; member++) {
    finding.detail.stacks += member->weight > 0 || member == heaviest;
    if (member->weight && member->key[0] != heaviest->key[0]) finding.detail.scattered = true;
    member->reported = true;
  }
  g_array_append_val(search->findings, finding);
  return true;
}

static void search_single_stacks(Search *search, Group line) {
  uint64_t total = 0;
  for (Member *member = line.first; member < line.end; member++) {
    GrowthFinding finding;
    member->weight = grows(search, alone(member), &finding) ? finding.amount.bytes : 0;
    total += member->weight;
  }
  for (Member *member = line.first; member < line.end; member++)
    if (member->weight > total / MAX_SITES_PER_LINE) report_if_growing(search, alone(member));
}

/* The members have their first `depth` frames in common. */
static void search_group(Search *search, Group group, size_t depth) {
  if (!could_grow(search, group) || report_if_growing(search, group)) return;
  while (depth < KEY_FRAMES && group.first->key[depth] == group.end[-1].key[depth]) depth++;
  for (Member *next = group.first; next < group.end;) {
    Group part = depth < KEY_FRAMES ? subgroup(next, group.end, depth) : alone(next);
    if (group.end - group.first > 1) search_group(search, part, depth);
    next = part.end;
  }
}

static Member make_member(const Code *code, const LevelChange *changes) {
  Member member = {.changes = changes};
  stack_callers(code, changes->stack, RUNTIME_BY_MODULE, member.key, KEY_FRAMES);
  for (const LevelChange *change = changes; change; change = change->next) {
    if ((int64_t)change->shift.net.bytes <= 0) continue;
    member.rises++;
    member.risen_bytes += change->shift.net.bytes;
  }
  return member;
}

static int compare_keys(const void *a, const void *b) {
  return memcmp(((const Member *)a)->key, ((const Member *)b)->key, sizeof(FrameId[KEY_FRAMES]));
}

GArray *growth_search(LevelHistory *history, const Code *code, GrowthRules rules) {
  g_autoptr(GPtrArray) heads = level_history_finish(history);
  Search search = {history, rules, .findings = g_array_new(FALSE, FALSE, sizeof(GrowthFinding))};
  if (!heads->len) return search.findings;
  level_history_progress(history, search.progress);
  if (rules.min_total_bytes && !whole_heap_grows(&search)) return search.findings;

  g_autofree Member *members = g_new(Member, heads->len);
  for (guint i = 0; i < heads->len; i++) members[i] = make_member(code, heads->pdata[i]);
  qsort(members, heads->len, sizeof *members, compare_keys);
  Group all = {members, members + heads->len};
  for (Member *next = all.first; next < all.end;) {
    Group line = subgroup(next, all.end, 0);
    search_single_stacks(&search, line);
    search_group(&search, line, 1);
    next = line.end;
  }
  report_if_growing(&search, all);
  return search.findings;
}
