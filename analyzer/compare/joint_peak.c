#include "compare/joint_peak.h"

#include "base/order.h"
#include "index/highs.h"

typedef struct {
  const Arrival *arrival;
  Peak peak;
  uint64_t bytes; /* Where the sweep is. */
} Member;

typedef struct {
  uint64_t time, bytes;
  Member *member;
} Step;

static bool lasts_to_the_end(const Arrival *arrival) {
  const Process *process = arrival->process;
  return process_is_running(process) && !point_precedes(arrival->point, process->figures.now);
}

static void add_steps(GArray *steps, Analysis *analysis, Member *member) {
  uint64_t end = member->arrival->point.time;
  g_autoptr(Levels) levels = index_levels(analysis, member->arrival->process);
  g_autoptr(GArray) readings = span_series_readings(&levels_at(levels, TOTAL_LEVEL)->series, NULL);
  for (guint i = 0; i < readings->len; i++) {
    Reading reading = g_array_index(readings, Reading, i);
    Step step = {reading.time, MIN((uint64_t)reading.value, member->peak.amount.bytes), member};
    if (reading.time <= end) g_array_append_val(steps, step);
  }
  /* An image that follows by exec starts later. */
  if (!lasts_to_the_end(member->arrival)) g_array_append_val(steps, ((Step){end + 1, 0, member}));
}

static int earlier_first(const void *a, const void *b) {
  return ORDER_OF(((const Step *)a)->time, ((const Step *)b)->time);
}

/* Leaves each member as it was after `count` steps. Returns how many lead to the highest sum. */
static guint sweep(const GArray *steps, guint count) {
  for (guint i = 0; i < steps->len; i++) g_array_index(steps, Step, i).member->bytes = 0;
  uint64_t sum = 0, highest = 0;
  guint to_highest = 0;
  for (guint i = 0; i < count; i++) {
    const Step *step = &g_array_index(steps, Step, i);
    sum += step->bytes - step->member->bytes;
    step->member->bytes = step->bytes;
    if (sum <= highest) continue;
    highest = sum;
    to_highest = i + 1;
  }
  return to_highest;
}

/* `last` is the step that led to the highest sum. */
static bool find_point(Analysis *analysis, const Member *member, const Step *last, Point *point) {
  const Arrival *arrival = member->arrival;
  uint64_t time = last->time;
  *point = member->peak.point;
  if (member->bytes == member->peak.amount.bytes) return true;
  if (member == last->member) {
    g_autoptr(Windows) windows = index_windows(analysis, arrival->process, arrival->point);
    return index_locate_high(analysis, arrival->process, windows,
                             (Reading){time, (double)member->bytes}, point);
  }
  *point = arrival->point;
  Moment moment = {MOMENT_TIME, .value = analysis_elapsed(analysis, time)};
  return time >= point->time || index_locate(analysis, arrival->process, &moment, point);
}

/* The series are thinned, so they only choose the moment. The amount is counted there. */
static void count_at(JointPeak *joint, Analysis *analysis, const Member *member, const Step *last) {
  Arrival holder = {.process = member->arrival->process};
  if (member->bytes && member->bytes != member->peak.amount.bytes &&
      last->time < process_detail_start(holder.process).time) {
    joint->amount.bytes += member->bytes;
    analysis_warn_of_fold(analysis, holder.process,
                          "its share of the peak is approximate, and has no sites");
    return;
  }
  if (!member->bytes || !find_point(analysis, member, last, &holder.point)) return;
  g_autoptr(GArray) rows = index_live(analysis, holder.process, holder.point);
  amount_add(&joint->amount, tally_rows_sum(rows).live);
  g_array_append_val(joint->holders, holder);
}

static void find_overlap(JointPeak *joint, Analysis *analysis, Member *members, guint count) {
  g_autoptr(GArray) steps = g_array_new(false, false, sizeof(Step));
  for (guint i = 0; i < count; i++)
    if (members[i].peak.amount.bytes) add_steps(steps, analysis, &members[i]);
  g_array_sort(steps, earlier_first); /* It keeps the order of equal ones. */
  guint to_highest = sweep(steps, steps->len);
  sweep(steps, to_highest);
  for (guint i = 0; to_highest && i < count; i++)
    count_at(joint, analysis, &members[i], &g_array_index(steps, Step, to_highest - 1));
}

JointPeak joint_peak_find(Analysis *analysis, const GArray *arrivals) {
  g_autofree Member *members = g_new(Member, arrivals->len);
  const Member *largest = members;
  for (guint i = 0; i < arrivals->len; i++) {
    const Arrival *arrival = &g_array_index(arrivals, Arrival, i);
    members[i] = (Member){arrival, .peak = index_peak(analysis, arrival->process, arrival->point)};
    if (members[i].peak.amount.bytes > largest->peak.amount.bytes) largest = &members[i];
  }
  JointPeak joint = {.holders = g_array_new(false, false, sizeof(Arrival))};
  if (arrivals->len > 1) find_overlap(&joint, analysis, members, arrivals->len);
  if (!arrivals->len || joint.amount.bytes > largest->peak.amount.bytes) return joint;
  joint.amount = largest->peak.amount;
  g_array_set_size(joint.holders, 0);
  g_array_append_val(joint.holders, ((Arrival){largest->arrival->process, largest->peak.point}));
  return joint;
}
