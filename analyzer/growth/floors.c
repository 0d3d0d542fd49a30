#include "growth/floors.h"

enum { PREFETCH_DISTANCE = 8 };

/* Its `group` is its window. */
ALWAYS_INLINE Change change_of(const Windows *windows, const Member *member, size_t index) {
  const PackedChange *packed = &member->changes[index];
  return changes_unpack(&windows->changes[packed->group], packed);
}

typedef struct {
  const Windows *windows;
  const GArray *bins;
  GArray *members;
  Vector of_stack, of_group; /* guint: one more than its member's index. */
} Gathering;

static guint member_of_stack(Gathering *gathering, const Bin *bin) {
  guint *place = VECTOR_AT(&gathering->of_stack, guint, bin->stack);
  if (!*place) *place = g_array_append_vals(gathering->members, &(Member){.bin = bin}, 1)->len;
  return *place;
}

/* NULL if the change counts for none. */
ALWAYS_INLINE Member *member_for(Gathering *gathering, const Change *change) {
  BinId own = change->group - gathering->windows->first_group;
  if (!change_is_lasting(change) || own >= gathering->bins->len) return NULL;
  guint *place = (guint *)gathering->of_group.items + own;
  if (!*place) *place = member_of_stack(gathering, &g_array_index(gathering->bins, Bin, own));
  return &g_array_index(gathering->members, Member, *place - 1);
}

/* Adds the members, and gives each the room for its changes. */
static void share_out(Gathering *gathering, Vector *room) {
  size_t count = 0;
  for (size_t i = 0; i < windows_count(gathering->windows); i++) {
    FOR_EACH_CHANGE(change, gathering->windows, i) {
      Member *member = member_for(gathering, change);
      if (member) member->change_count++, count++;
    }
  }
  vector_reserve(room, count, sizeof(PackedChange));
  PackedChange *next = room->items;
  for (guint i = 0; i < gathering->members->len; i++) {
    Member *member = &g_array_index(gathering->members, Member, i);
    member->changes = next;
    next += member->change_count;
    member->change_count = 0;
  }
}

static void sum_up(const Windows *windows, Member *member, size_t middle, size_t earliest_end) {
  uint64_t level = 0, late_rises = 0, most_before_teardown = 0;
  for (size_t i = 0; i < member->change_count; i++) {
    Change change = change_of(windows, member, i);
    uint64_t rise = MAX((int64_t)change.net.bytes, 0);
    level += change.net.bytes;
    late_rises += change.group >= middle ? rise : 0;
    most_before_teardown = MAX(level, change.group < earliest_end ? 0 : most_before_teardown);
    member->rises_before = rise ? change.group + 1 : member->rises_before;
  }
  member->late_gain = MIN(late_rises, most_before_teardown);
}

GArray *members_gather(const Windows *windows, const GArray *bins, size_t middle,
                       size_t earliest_end, Vector *room) {
  GArray *members = array_reserve(g_array_new(false, false, sizeof(Member)), bins->len);
  Gathering gathering = {windows, bins, .members = members};
  vector_reserve(&gathering.of_group, bins->len, sizeof(guint));
  share_out(&gathering, room);
  for (size_t i = 0; i < windows_count(windows); i++) {
    FOR_EACH_CHANGE(change, windows, i) {
      Member *member = member_for(&gathering, change);
      if (!member) continue;
      PackedChange *own = &member->changes[member->change_count++];
      *own = *change_walk.packed;
      own->group = i;
    }
  }
  for (guint i = 0; i < members->len; i++)
    sum_up(windows, &g_array_index(members, Member, i), middle, earliest_end);
  vector_clear(&gathering.of_stack);
  vector_clear(&gathering.of_group);
  return members;
}

Amount member_gain(const Windows *windows, const Member *member, size_t from, size_t to) {
  Amount gain = {0};
  for (size_t i = 0; i < member->change_count; i++) {
    Change change = change_of(windows, member, i);
    if (change.group >= from && change.group < to) amount_add(&gain, change.net);
  }
  return gain;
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

void shifts_add_member(Shifts *sum, const Windows *windows, const Member *member, int sign) {
  for (size_t i = 0; i < member->change_count; i++) {
    Change change = change_of(windows, member, i);
    add_shift(&sum->of_window[change.group], &(Shift){change.net, change.dip}, sign);
  }
}

void shifts_add_group(Shifts *sum, const Windows *windows, Group group) {
  FOR_EACH_MEMBER(member, group) {
    if (group.end - member > PREFETCH_DISTANCE)
      __builtin_prefetch(member[PREFETCH_DISTANCE].changes);
    if (!member->taken) shifts_add_member(sum, windows, member, 1);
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
