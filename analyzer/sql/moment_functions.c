/* Moments and lifetimes. Each distinct moment is located once, in every process. */
#include "base/error.h"
#include "sql/functions.h"
#include "tables/allocations.h"
#include "top/lifetime_query.h"

/* Where a process reaches a moment. */
typedef struct {
  bool reached;
  uint64_t position, time;
  uint64_t marker; /* For lifetime rules, or 0. A time has one even where it is not reached. */
} MomentPlace;

/* By Upid. */
static MomentPlace *find_places(Analysis *analysis, const char *text, GError **error) {
  Moment moment;
  if (!moment_parse(text, &moment, error)) return NULL;
  g_autoptr(GArray) arrivals = index_arrivals(analysis, &moment, error);
  if (!arrivals) return NULL;
  MomentPlace *places = g_new0(MomentPlace, analysis->processes->len);
  FOR_EACH_ARRIVAL(arrival, arrivals) {
    Point point = arrival->point;
    uint64_t time = moment.kind == MOMENT_TIME ? analysis->start_time + moment.value : point.time;
    places[arrival->process->upid] =
        (MomentPlace){true, point.position, time, lifetime_marker(point.position)};
  }
  for (Upid upid = 1; upid < analysis->processes->len; upid++) {
    const Process *process = analysis_process(analysis, upid);
    Point point;
    if (process->selected && !places[upid].reached &&
        lifetime_locate(analysis, process, &moment, &point))
      places[upid].marker = lifetime_marker(point.position);
  }
  return places;
}

/* For the moment that argument `index` names. */
static const MomentPlace *places_of(const SqlCall *call, int index, GError **error) {
  MomentPlace *places = sqlite3_get_auxdata(call->context, index);
  if (places) return places;
  const char *text = call_text(call, index);
  places = g_hash_table_lookup(call->moments, text);
  if (!places && (places = find_places(call->storage->analysis, text, error)))
    g_hash_table_insert(call->moments, g_strdup(text), places);
  sqlite3_set_auxdata(call->context, index, places, NULL);
  return places;
}

/* By default, that of the process that reports would show first. */
static const MomentPlace *chosen_place(const SqlCall *call, const MomentPlace *places) {
  const Analysis *analysis = call->storage->analysis;
  if (call->count > 1) {
    uint64_t upid = (uint64_t)call_integer(call, 1);
    return upid < analysis->processes->len && places[upid].reached ? &places[upid] : NULL;
  }
  g_autoptr(GPtrArray) ranked = analysis_ranked(analysis);
  for (guint i = 0; i < ranked->len; i++) {
    const MomentPlace *place = &places[((const Process *)ranked->pdata[i])->upid];
    if (place->reached) return place;
  }
  return NULL;
}

static bool give_moment(const SqlCall *call, bool as_time, GError **error) {
  const MomentPlace *places = places_of(call, 0, error);
  const MomentPlace *place = places ? chosen_place(call, places) : NULL;
  if (place) sqlite3_result_int64(call->context, as_time ? place->time : place->position);
  return places != NULL;
}

static bool moment_ts(const SqlCall *call, GError **error) {
  return give_moment(call, true, error);
}

static bool moment_event(const SqlCall *call, GError **error) {
  return give_moment(call, false, error);
}

static bool trace_start(const SqlCall *call, G_GNUC_UNUSED GError **error) {
  sqlite3_result_int64(call->context, (int64_t)call->storage->analysis->start_time);
  return true;
}

static bool trace_end(const SqlCall *call, G_GNUC_UNUSED GError **error) {
  Analysis *analysis = call->storage->analysis;
  index_update(analysis, NULL);
  uint64_t end = analysis->start_time;
  for (Upid upid = 1; upid < analysis->processes->len; upid++)
    if (analysis_process(analysis, upid)->needed)
      end = MAX(end, analysis_process(analysis, upid)->figures.now.time);
  sqlite3_result_int64(call->context, (int64_t)end);
  return true;
}

/* ---- Lifetimes ------------------------------------------------------------------------------ */

/* A block's life and the markers, on one scale. */
typedef struct {
  const Table *table;
  uint64_t row;
  uint64_t allocated, freed;
  uint64_t markers[LIFETIME_MAX_MARKERS];
  bool known; /* There is such a block, and its process reaches every marker. */
} Life;

static uint64_t field(const Life *life, AllocationColumn column, uint64_t if_null) {
  Stored stored = table_stored(life->table, column, life->row);
  return stored == STORED_NULL ? if_null : (uint64_t)integer_of(stored);
}

static bool find_row(const SqlCall *call, ColumnSet columns, Life *life, GError **error) {
  Table *table = storage_table(call->storage, &allocation_table);
  if (!storage_build(call->storage, table, columns, error)) return false;
  *life = (Life){.table = table, .row = (uint64_t)call_integer(call, 0) - 1};
  life->known = life->row < table->rows;
  return true;
}

static bool life_in_time(const SqlCall *call, int first, Life *life, GError **error) {
  if (!find_row(call, COLUMN_BIT(ALLOCATION_START_TS) | COLUMN_BIT(ALLOCATION_END_TS), life, error))
    return false;
  life->allocated = field(life, ALLOCATION_START_TS, 0);
  life->freed = field(life, ALLOCATION_END_TS, NEVER_FREED);
  for (int i = first; i < call->count; i++)
    life->markers[i - first] = (uint64_t)MAX(call_integer(call, i), 0);
  return true;
}

static bool life_in_events(const SqlCall *call, int first, Life *life, GError **error) {
  ColumnSet columns = COLUMN_BIT(ALLOCATION_UPID) | COLUMN_BIT(ALLOCATION_START_EVENT) |
                      COLUMN_BIT(ALLOCATION_END_EVENT);
  if (!find_row(call, columns, life, error)) return false;
  life->allocated = lifetime_event(field(life, ALLOCATION_START_EVENT, 0));
  life->freed = lifetime_event(field(life, ALLOCATION_END_EVENT, 0)) ?: NEVER_FREED;
  for (int i = first; i < call->count; i++) {
    const MomentPlace *places = places_of(call, i, error);
    if (!places) return false;
    const MomentPlace *place = &places[field(life, ALLOCATION_UPID, 0)];
    life->known &= place->marker != 0;
    life->markers[i - first] = place->marker;
  }
  return true;
}

/* The markers are the arguments from `first` on. */
static bool apply_rule(const SqlCall *call, const LifetimeRule *rule, int first, GError **error) {
  int given = call->count - first;
  if (given != (int)rule->markers)
    return fail(error, "%s takes %s, not %d", rule->name,
                format_plural(rule->markers, "moment").text, given);
  int named = 0;
  for (int i = first; i < call->count; i++)
    named += sqlite3_value_type(call->values[i]) == SQLITE_TEXT;
  if (named && named < given) return fail(error, "give every moment by name, or every one as a ts");

  Life life;
  if (!(named ? life_in_events : life_in_time)(call, first, &life, error)) return false;
  if (!life.known) return true;
  for (int i = 1; i < given; i++)
    if (life.markers[i] < life.markers[i - 1])
      return fail(error, "the moments must be in order, but %s comes before %s",
                  call_text(call, first + i), call_text(call, first + i - 1));
  sqlite3_result_int(call->context, lifetime_match(rule, life.allocated, life.freed, life.markers));
  return true;
}

static bool lifetime(const SqlCall *call, GError **error) {
  const LifetimeRule *rule = sqlite3_get_auxdata(call->context, 1);
  if (!rule) {
    rule = lifetime_rule_find(call_text(call, 1), error);
    sqlite3_set_auxdata(call->context, 1, (void *)rule, NULL);
  }
  return rule && apply_rule(call, rule, 2, error);
}

static bool live_at(const SqlCall *call, GError **error) {
  static const LifetimeRule *live;
  if (!live) live = lifetime_rule_find("live", NULL);
  return apply_rule(call, live, 1, error);
}

const SqlFunction moment_functions[] = {
    {"live_at", 2, 2, live_at, "allocation_id, moment",
     "Whether the block is live at 'peak', '1.5s', a mark's name, 'snapshot:1' or a ts"},
    {"lifetime", 2, 2 + LIFETIME_MAX_MARKERS, lifetime, "allocation_id, rule, A [, B, C, D]",
     "1 if the block meets a lifetime rule such as 'growth' or 'AaBf', -1 for a decline, else 0"},
    {"moment_ts", 1, 2, moment_ts, "moment [, upid]", "The time of a moment"},
    {"moment_event", 1, 2, moment_event, "moment [, upid]",
     "The number of the last event before a moment"},
    {"trace_start", 0, 0, trace_start, "", "The time at which the recording starts"},
    {"trace_end", 0, 0, trace_end, "", "The time at which it ends"},
    {0},
};
