#include "growth/floors.h"

enum { PREFETCH_DISTANCE = 8 };

typedef struct StackShift {
  Shift shift;
  size_t window;
  const struct StackShift *next;
} StackShift;

#define FOR_EACH_SHIFT(change, member)                                                             \
  for (const StackShift *change = (member)->changes; change; change = change->next)

GArray *members_gather(const Windows *windows, const GArray *bins, size_t middle,
                       size_t earliest_end, Vector *room) {
  size_t count = 0;
  for (size_t i = 0; i < windows_count(windows); i++)
    FOR_EACH_CHANGE(change, windows, i) count += change_is_lasting(change);
  vector_reserve(room, count, sizeof(StackShift));
  StackShift *next = room->items;
  GArray *members = array_reserve(g_array_new(false, false, sizeof(Member)), MIN(count, bins->len));
  g_auto(Vector) of_stack = {0}; /* guint: one more than its member's index. */
  for (size_t i = 0; i < windows_count(windows); i++) {
    FOR_EACH_CHANGE(change, windows, i) {
      if (!change_is_lasting(change) || change->group - windows->first_group >= bins->len) continue;
      const Bin *bin = &g_array_index(bins, Bin, change->group - windows->first_group);
      guint *place = VECTOR_AT(&of_stack, guint, bin->stack);
      if (!*place) *place = g_array_append_vals(members, &(Member){.bin = bin}, 1)->len;
      Member *member = &g_array_index(members, Member, *place - 1);
      *next = (StackShift){{change->net, change->dip}, i, member->changes};
      member->changes = next++;
      if (i >= middle) member->late_bytes += MAX((int64_t)change->net.bytes, 0);
      member->level += change->net.bytes;
      member->lasting_bytes = MAX(member->level, i < earliest_end ? 0 : member->lasting_bytes);
    }
  }
  return members;
}

Amount member_gain(const Member *member, size_t from, size_t to) {
  Amount gain = {0};
  FOR_EACH_SHIFT(change, member) {
    if (change->window >= from && change->window < to) amount_add(&gain, change->shift.net);
  }
  return gain;
}

bool member_rises_from(const Member *member, size_t window) {
  FOR_EACH_SHIFT(change, member)
  if ((int64_t)change->shift.net.bytes > 0) return change->window >= window;
  return false;
}

static void add_shift(Shift *sum, const Shift *shift, int sign) {
  amount_add(&sum->net, (Amount){sign * shift->net.bytes, sign * shift->net.blocks});
  amount_add(&sum->dip, (Amount){sign * shift->dip.bytes, sign * shift->dip.blocks});
}

Shifts shifts_of_heap(const Windows *windows) {
  Shifts shifts = {0};
  for (size_t i = 0; i < windows_count(windows); i++)
    shifts.of_window[i] = (Shift){windows_at(windows, i)->net, windows_at(windows, i)->dip};
  return shifts;
}

void shifts_add_member(Shifts *sum, const Member *member, int sign) {
  FOR_EACH_SHIFT(change, member) add_shift(&sum->of_window[change->window], &change->shift, sign);
}

/* A stack's changes lie far apart, and most stacks have two. */
void shifts_add_group(Shifts *sum, Group group) {
  FOR_EACH_MEMBER(member, group) {
    if (group.end - member > 2 * PREFETCH_DISTANCE) {
      __builtin_prefetch(member[2 * PREFETCH_DISTANCE].changes);
      __builtin_prefetch(member[PREFETCH_DISTANCE].changes->next);
    }
    if (!member->taken) shifts_add_member(sum, member, 1);
  }
}

void shifts_add(Shifts *sum, const Shifts *more) {
  for (size_t i = 0; i < MAX_WINDOWS; i++) add_shift(&sum->of_window[i], &more->of_window[i], 1);
}

Floors shifts_accumulate(const Shifts *shifts, const FloorSeries *like) {
  Floors floors = {.series = *like};
  Amount level = {0}, sum = {0};
  for (size_t i = 0; i < like->count; i++) {
    Amount floor = level;
    amount_add(&floor, shifts->of_window[i].dip);
    floors.series.floor[i] = floor.bytes;
    floors.blocks[i] = floor.blocks;
    amount_add(&sum, floor);
    amount_add(&level, shifts->of_window[i].net);
  }
  floors.series.block_bytes = sum.bytes / MAX(sum.blocks, 1);
  for (size_t i = 0; i < MAX_WINDOWS; i++) floors.last_bytes += shifts->of_window[i].net.bytes;
  return floors;
}

Amount floors_gain(const Floors *floors, size_t from, size_t to) {
  const uint64_t *bytes = floors->series.floor, *blocks = floors->blocks;
  return (Amount){bytes[to] - MIN(bytes[from], bytes[to]),
                  blocks[to] - MIN(blocks[from], blocks[to])};
}

Trend shifts_judge(const Shifts *shifts, const FloorSeries *like) {
  Floors floors = shifts_accumulate(shifts, like);
  return trend_judge(&floors.series);
}

Trend shifts_growth(const Shifts *shifts, const FloorSeries *like) {
  Floors floors = shifts_accumulate(shifts, like);
  return trend_of_growth(&floors.series);
}
