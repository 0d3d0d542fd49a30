/* A leak in a recursive parser, or a vector that many callers push to, is spread over stacks that
 * show no trend of their own. So stacks are also judged together: by the line that allocated, then
 * by ever more of its callers, and at last all that remain. */
#include "growth/growth_search.h"

#include "base/order.h"
#include "code/callers.h"
#include "growth/trend.h"

#include <string.h>

enum {
  KEY_FRAMES = 8,
  PREFETCH_DISTANCE = 8,
  MAX_SITES_PER_LINE = 32, /* A stack with a smaller part of its line's growth joins a group. */
};

/* Against a level when the window began. Both amounts wrap around when negative. */
typedef struct {
  Amount net, dip;
} Shift;

/* One of a list for each stack. */
typedef struct StackShift StackShift;
struct StackShift {
  Shift shift;
  size_t window;
  const StackShift *next;
};

typedef struct {
  FrameId key[KEY_FRAMES]; /* Its innermost frames past the runtime's, then zeros. */
  const Bin *bin;          /* Its first. */
  const StackShift *changes;
  uint64_t risen_bytes; /* Over the windows in which it rose, */
  uint32_t rises;       /* and how many those are. */
  bool reported;
  uint64_t weight; /* Scratch. */
} Member;

typedef struct {
  Member *first, *end;
} Group;

typedef struct {
  const Windows *windows;
  GrowthRules rules;
  double progress[MAX_WINDOWS + 1];
  GArray *findings;
} Search;

typedef struct {
  FloorSeries series;
  uint64_t blocks[MAX_WINDOWS]; /* At each window's floor. */
  uint64_t last_bytes;
} Floors;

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

static void accumulate(const Search *search, const Shift *shifts, Floors *levels) {
  *levels = (Floors){.series = {.count = windows_count(search->windows),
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

/* Adds up the members that are not reported yet. */
static void add_levels(const Search *search, Group group, Floors *levels) {
  Shift shifts[MAX_WINDOWS] = {0};
  for (const Member *member = group.first; member < group.end; member++) {
    prefetch_changes(member, group.end);
    if (member->reported) continue;
    for (const StackShift *change = member->changes; change; change = change->next) {
      amount_add(&shifts[change->window].net, change->shift.net);
      amount_add(&shifts[change->window].dip, change->shift.dip);
    }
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

static GrowthFinding describe(const Search *search, const Floors *levels, Trend trend) {
  const Window *windows = windows_at(search->windows, 0);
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
  Floors levels;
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
    Floors levels;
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
  finding.stack = heaviest->bin->stack;
  finding.order = heaviest->bin->group;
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

static void add_shift(Member *member, StackShift *shift) {
  shift->next = member->changes;
  member->changes = shift;
  if ((int64_t)shift->shift.net.bytes <= 0) return;
  member->rises++;
  member->risen_bytes += shift->shift.net.bytes;
}



/* A Member for each stack that some window left changed. Their lists are made in `shifts`. */
static GArray *gather_members(const Windows *windows, const GArray *bins, Vector *shifts) {
  size_t count = 0;
  for (size_t i = 0; i < windows_count(windows); i++)
    FOR_EACH_CHANGE(change, windows, i) count += change_is_lasting(change);
  vector_reserve(shifts, count, sizeof(StackShift));
  StackShift *next = shifts->items;
  GArray *members = g_array_new(false, false, sizeof(Member));
  g_auto(Vector) of_stack = {0}; /* guint: one more than its member's index. */
  for (size_t i = 0; i < windows_count(windows); i++) {
    FOR_EACH_CHANGE(change, windows, i) {
      if (!change_is_lasting(change) || change->group - windows->first_group >= bins->len) continue;
      const Bin *bin = &tally_row(bins, change->group - windows->first_group)->bin;
      guint *place = VECTOR_AT(&of_stack, guint, bin->stack);
      if (!*place) *place = g_array_append_vals(members, &(Member){.bin = bin}, 1)->len;
      *next = (StackShift){{change->net, change->dip}, i, NULL};
      add_shift(&g_array_index(members, Member, *place - 1), next++);
    }
  }
  return members;
}

static int compare_keys(const void *left, const void *right) {
  const Member *a = left, *b = right;
  return memcmp(a->key, b->key, sizeof a->key) ?: ORDER_OF(a->bin->group, b->bin->group);
}

/* Frames are numbered in the order in which the process met them, so that groups come in an order
 * that does not depend on other processes. */
static void sort_members(GArray *members, const Code *code) {
  g_auto(Vector) numbers = {0};
  FrameId count = 0;
  for (guint i = 0; i < members->len; i++) {
    Member *member = &g_array_index(members, Member, i);
    size_t depth =
        stack_callers(code, member->bin->stack, RUNTIME_BY_MODULE, member->key, KEY_FRAMES);
    for (FrameId *frame = member->key; frame < member->key + depth; frame++) {
      FrameId *number = VECTOR_AT(&numbers, FrameId, *frame);
      *frame = *number = *number ?: ++count;
    }
  }
  g_array_sort(members, compare_keys);
}

bool growth_of_whole_heap(const Windows *windows, GrowthRules rules) {
  Search search = {windows, .rules = rules};
  Shift shifts[MAX_WINDOWS];
  for (size_t i = 0; i < windows_count(windows); i++)
    shifts[i] = (Shift){windows_at(windows, i)->net, windows_at(windows, i)->dip};
  windows_progress(windows, search.progress);
  Floors floors;
  Trend trend;
  accumulate(&search, shifts, &floors);
  return windows_count(windows) && trend_find(&floors.series, rules.min_bytes, &trend);
}

GArray *growth_search(const Windows *windows, const GArray *bins, const Code *code,
                      GrowthRules rules) {
  Search search = {windows, rules, .findings = g_array_new(FALSE, FALSE, sizeof(GrowthFinding))};
  g_auto(Vector) shifts = {0};
  g_autoptr(GArray) members = gather_members(windows, bins, &shifts);
  if (!members->len) return search.findings;
  windows_progress(windows, search.progress);
  sort_members(members, code);

  Group all = {&g_array_index(members, Member, 0), &g_array_index(members, Member, members->len)};
  for (Member *next = all.first; next < all.end;) {
    Group line = subgroup(next, all.end, 0);
    search_single_stacks(&search, line);
    search_group(&search, line, 1);
    next = line.end;
  }
  report_if_growing(&search, all);
  return search.findings;
}
