#include "html/history.h"

#include "analysis/classifier.h"
#include "base/text.h"

#include <inttypes.h>

enum {
  TIMELINE_SAMPLES = 1000,
  TIMED_MOMENTS = 100,
  UNTHINNED_NAMED_MOMENTS = 32, /* Later ones must lie as far apart as the timed ones. */
  CLOCK_TICK_NS = 4000000,      /* Events happen within about this long of their recorded time. */
};

/* A stack's row is one more than its index in the profile. */
void history_rows_init(StackRows *rows) { stack_rows_init(rows, sizeof(uint32_t)); }

static uint32_t stack_index(History *history, StackId stack) {
  uint32_t *row = stack_rows_get(history->rows, stack);
  if (G_UNLIKELY(!*row)) *row = g_array_append_val(history->profile->stacks, stack)->len;
  return *row - 1;
}

void history_add_measure(History *history, int measure, StackId stack, uint64_t value) {
  if (!value) return;
  ProfileEntry entry = {stack_index(history, stack), (int64_t)value};
  g_array_append_val(history->profile->measures[measure], entry);
}

static GArray *take_changes(History *history) {
  GArray *changes = g_array_new(false, false, sizeof(ProfileEntry));
  for (guint i = 0; i < history->profile->stacks->len; i++) {
    int64_t *pending = VECTOR_AT(&history->pending, int64_t, i);
    ProfileEntry change = {i, *pending};
    if (*pending) g_array_append_val(changes, change);
    *pending = 0;
  }
  return changes;
}

/* `moment` has its kind, and its name and number if any. `at` is what --at takes for it. */
static void add_moment(History *history, ProfileMoment moment, uint64_t time, const char *at) {
  moment.at = text_shell_word(at);
  moment.sample = timeline_sample(&history->timeline, history->analysis, time);
  moment.elapsed = analysis_elapsed(history->analysis, time);
  moment.live = history->process->totals.live;
  moment.resident_bytes = history->process->rss.resident_bytes;
  moment.changes = take_changes(history);
  g_array_append_val(history->profile->moments, moment);
}

static bool admit(History *history, Quota *quota) {
  uint64_t time = history->process->time;
  if (++quota->seen > UNTHINNED_NAMED_MOMENTS && time < quota->next_time) {
    history->omitted_moments++;
    return false;
  }
  quota->next_time = time + history->moment_interval;
  return true;
}

static void sample_if_due(History *history, uint64_t time) {
  if (time >= history->next_moment) {
    uint64_t elapsed = analysis_elapsed(history->analysis, time);
    g_autofree char *at = g_strdup_printf("%" PRIu64 ".%09" PRIu64 "s", elapsed / NS_PER_SECOND,
                                          elapsed % NS_PER_SECOND);
    add_moment(history, (ProfileMoment){.kind = "time"}, time, at);
    history->next_moment = time + history->moment_interval;
  } else if (time >= history->next_sample) {
    timeline_sample(&history->timeline, history->analysis, time);
  } else {
    return;
  }
  history->next_sample = time + history->sample_interval;
}

/* The heap stays as it is until `next`. After a quiet spell two samples draw it as flat. */
static void pass_time(History *history, uint64_t next) {
  uint64_t now = history->process->time;
  if (next <= now) return;
  if (next - now > 2 * MAX(history->sample_interval, CLOCK_TICK_NS)) {
    history->next_sample = 0;
    if (next - now > history->moment_interval) history->next_moment = 0;
    sample_if_due(history, now + CLOCK_TICK_NS);
  }
  sample_if_due(history, next - 1);
}

static void add_mark(History *history, const char *text) {
  const char *name = analysis_intern_name(history->analysis, text);
  unsigned number = GPOINTER_TO_UINT(g_hash_table_lookup(history->mark_counts, name)) + 1;
  g_hash_table_insert(history->mark_counts, (void *)name, GUINT_TO_POINTER(number));
  if (!admit(history, number == 1 ? &history->new_marks : &history->repeated_marks)) return;
  g_autofree char *at = g_strdup_printf("mark:%s#%u", name, number);
  add_moment(history, (ProfileMoment){.kind = "mark", .name = name, .number = number},
             history->process->time, at);
}

static void on_note(void *state, G_GNUC_UNUSED const Process *process, const Note *note) {
  if (note->kind == NOTE_TIME) pass_time(state, note->time);
  if (note->kind == NOTE_MARK) add_mark(state, note->name);
}

static void on_scan(void *state, const Process *process, G_GNUC_UNUSED const Live *live,
                    const Scan *scan) {
  History *history = state;
  if (scan->info->trigger == SCAN_AT_EXIT || !admit(history, &history->snapshots)) return;
  g_autofree char *at = g_strdup_printf("snapshot:%u", scan->number);
  add_moment(history, (ProfileMoment){.kind = "snapshot", .number = scan->number}, process->time,
             at);
}

static void change(History *history, const Block *block, int64_t sign) {
  const Process *process = history->process;
  int64_t bytes = sign * (int64_t)block_amount(process, block).bytes;
  *VECTOR_AT(&history->pending, int64_t, stack_index(history, block->stack)) += bytes;
  timeline_change(&history->timeline, categories_of(history->analysis, block), bytes,
                  process->totals.live.bytes);
}

static void on_allocate(void *state, const Process *process, const Block *block) {
  History *history = state;
  change(history, block, 1);
  if (G_UNLIKELY(process->position == history->peak_position))
    add_moment(history, (ProfileMoment){.kind = "peak"}, process->time, "peak");
}

static void on_release(void *state, G_GNUC_UNUSED const Process *process, const Block *block,
                       G_GNUC_UNUSED const Release *release) {
  change(state, block, -1);
}

static void on_end(void *state, const Process *process, G_GNUC_UNUSED const Live *live) {
  add_moment(state, (ProfileMoment){.kind = "end"}, process->time, "end");
}

Observer history_observer(void) {
  return (Observer){.allocate = on_allocate,
                    .release = on_release,
                    .note = on_note,
                    .scan = on_scan,
                    .end = on_end};
}

History *history_new(Analysis *analysis, const Process *process, Foresight foresight,
                     StackRows *rows) {
  uint64_t duration = MAX(foresight.end_time, process->time) - process->time;
  History *history = g_new(History, 1);
  *history = (History){.profile = profile_new(),
                       .analysis = analysis,
                       .process = process,
                       .peak_position = foresight.peak_position,
                       .rows = rows,
                       .mark_counts = g_hash_table_new(NULL, NULL),
                       .sample_interval = duration / TIMELINE_SAMPLES + 1,
                       .moment_interval = duration / TIMED_MOMENTS + 1};
  stack_rows_enter(rows);
  timeline_init(&history->timeline);
  timeline_sample(&history->timeline, analysis, process->time);
  return history;
}

void history_free(History *history) {
  stack_rows_leave(history->rows);
  profile_free(history->profile);
  timeline_clear(&history->timeline);
  vector_clear(&history->pending);
  g_hash_table_unref(history->mark_counts);
  g_free(history);
}
