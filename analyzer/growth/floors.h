/* The floors over time of any set of stacks, summed from what each window did to them. */
#ifndef HEAPLEDGER_GROWTH_FLOORS_H
#define HEAPLEDGER_GROWTH_FLOORS_H

#include "growth/trend.h"
#include "replay/state.h"

/* Against a level when the window began. Both amounts wrap around when negative. */
typedef struct {
  Amount net, dip;
} Shift;

typedef struct {
  Shift of_window[MAX_WINDOWS];
} Shifts;

/* A stack that some window left changed. */
typedef struct {
  const Bin *bin; /* Its first. */
  /* The most that it can add to a trend's gain in the second half of the run. */
  uint64_t late_gain;
  bool taken; /* By a site of the report. */

  /* Private. */
  uint8_t rises_before; /* One more than the last window in which it rose. */
  uint32_t change_count;
  PackedChange *changes; /* The earliest first, each with its window in place of its group. */
} Member;

typedef struct {
  Member *first, *end;
} Group;

#define FOR_EACH_MEMBER(member, group)                                                             \
  for (Member *member = (group).first; member < (group).end; member++)

/* Member, in the order of their first change. `room` must outlive them. No trend ends before the
 * window `earliest_end`. */
GArray *members_gather(const Windows *windows, const GArray *bins, size_t middle,
                       size_t earliest_end, Vector *room);

/* What it gained from the start of one window to the start of another. It wraps when negative. */
Amount member_gain(const Windows *windows, const Member *member, size_t from, size_t to);

static inline bool member_rises_from(const Member *member, size_t window) {
  return member->rises_before > window;
}

Shifts shifts_of_heap(const Windows *windows);
/* `sign` is 1 or -1. */
void shifts_add_member(Shifts *sum, const Windows *windows, const Member *member, int sign);
/* But for those that are taken. */
void shifts_add_group(Shifts *sum, const Windows *windows, Group group);
void shifts_add(Shifts *sum, const Shifts *more);

typedef struct {
  FloorSeries series;
  uint64_t blocks[MAX_WINDOWS]; /* At each window's floor. */
  uint64_t last_bytes;
} Floors;

/* `like` has all but the floors and the size of the blocks. */
Floors shifts_accumulate(const Shifts *shifts, const FloorSeries *like);
Amount floors_gain(const Floors *floors, size_t from, size_t to); /* 0 if it fell. */
Trend shifts_judge(const Shifts *shifts, const FloorSeries *like);
Trend shifts_growth(const Shifts *shifts, const FloorSeries *like); /* See trend_of_growth(). */

#endif
