/* Misses and false alarms on simulated servers, each a seeded mixture of healthy sites that share
 * one allocating wrapper, with or without one kind of leak. docs/growth-method.md has the table
 * that it prints with MIXTURES=1000, from a FIRST_SEED that it was not tuned on:
 * `scripts/bench growth`. */
#include "growth/growth_search.h"

#include <criterion/criterion.h>
#include <math.h>

enum { TICKS = 400, TICK_NS = 25 * 1000 * 1000, HANDLERS = 3, SLOTS = 8192, MIN_BYTES = 4096 };
enum { SAMPLE_INTERVAL = 16 * 1024, USUAL_MIXTURES = 50 };

typedef enum {
  WARM_UP,
  FILLING,
  PLUGIN,
  CACHE,
  QUEUE,
  BURST,
  CONNECTIONS,
  IN_FLIGHT,
  OLD_ROWS,
  NEW_ROWS,
  LEAK,
  SITES
} SiteKind;

typedef enum {
  NONE,
  STEADY,
  LATE,
  RARE,
  CALLER_CHANGES,
  AFTER_IDLE,
  UNDER_SAWTOOTH,
  DOUBLING,
  LEAK_KINDS
} LeakKind;

static const char *const leak_names[] = {"None",
                                         "Steady",
                                         "Starts late",
                                         "20 to 60 large blocks",
                                         "Its caller changes",
                                         "Idle spell midway",
                                         "Under a sawtooth",
                                         "A container that doubles"};

typedef struct {
  BinId bin;
  Amount amount; /* As it was recorded: zero if it was not sampled. */
  bool is_live;
} Slot;

typedef struct {
  int bytes, span, used; /* A site with no bytes is not in the mixture. */
  Slot slots[SLOTS];
} SimulatedSite;

typedef struct {
  GRand *random;
  Windows *windows;
  Point now;
  uint64_t sample_interval, leaked, capacity;
  LeakKind leak;
  int tick, handler;
  SimulatedSite sites[SITES];
} Server;

static int between(Server *server, int low, int high) {
  return g_rand_int_range(server->random, low, high + 1);
}

static Slot allocate(Server *server, SiteKind kind, uint64_t bytes) {
  Slot slot = {kind * HANDLERS + server->handler, .is_live = true};
  double chance = server->sample_interval ? -expm1(-1.0 * bytes / server->sample_interval) : 1;
  if (g_rand_double(server->random) >= chance) return slot;
  slot.amount = (Amount){bytes / chance, lround(1 / chance)};
  windows_advance_clock(server->windows, server->now.time);
  if (windows_allocate(server->windows, slot.bin, slot.amount, false))
    windows_note_point(server->windows, server->now, false);
  return slot;
}

static void release(Server *server, Slot *slot) {
  if (slot->amount.blocks) windows_release(server->windows, slot->bin, slot->amount);
  *slot = (Slot){0};
}

/* Allocates or frees its newest blocks until it has that many. */
static void resize(Server *server, SiteKind kind, int count) {
  SimulatedSite *site = &server->sites[kind];
  while (site->used > count) release(server, &site->slots[--site->used]);
  while (site->bytes && site->used < count)
    site->slots[site->used++] = allocate(server, kind, site->bytes);
}

/* Gives a random slot a new block. If it toggles, a full slot is only emptied. */
static void churn(Server *server, SiteKind kind, bool toggles) {
  SimulatedSite *site = &server->sites[kind];
  Slot *slot = &site->slots[between(server, 0, site->span - 1)];
  bool fills = site->bytes && !(toggles && slot->is_live);
  release(server, slot);
  if (fills) *slot = allocate(server, kind, between(server, site->bytes / 4, site->bytes * 2));
}

static void leak(Server *server) {
  SimulatedSite *site = &server->sites[LEAK];
  int one_in = server->leak == RARE ? 2 * site->span : site->span / 40;
  if (server->leak == UNDER_SAWTOOTH) resize(server, LEAK, site->used + 1);
  if (!server->leak || (server->leak == LATE && server->tick < site->span * 3 / 2)) return;
  if (between(server, 1, one_in) > 1) return;
  uint64_t bytes = (uint64_t)site->bytes / 8 * one_in;
  server->leaked += bytes;
  if (server->leak == CALLER_CHANGES) server->handler = server->tick > (site->span - 50) * 5 / 2;
  if (server->leak != DOUBLING) {
    allocate(server, LEAK, bytes);
  } else if (server->leaked > server->capacity) {
    release(server, site->slots);
    site->slots[0] = allocate(server, LEAK, server->capacity = 2 * server->leaked);
  }
}

static void run_tick(Server *server, int requests) {
  SimulatedSite *sites = server->sites;
  int tick = server->tick;
  resize(server, WARM_UP, 30 * MIN(tick, sites[WARM_UP].span));
  resize(server, FILLING, (int)(-1000 * expm1(-1.0 * tick / sites[FILLING].span)));
  resize(server, PLUGIN, tick >= sites[PLUGIN].span ? 250 : 0);
  resize(server, IN_FLIGHT, requests * sites[IN_FLIGHT].span);
  resize(server, OLD_ROWS, (TICKS - tick) * sites[OLD_ROWS].span);
  resize(server, NEW_ROWS, tick * sites[OLD_ROWS].span);
  if (between(server, 1, 4) == 1) resize(server, BURST, 0);
  if (between(server, 1, sites[BURST].span) == 1) resize(server, BURST, between(server, 100, 400));
  for (int i = 0; i < requests; i++) {
    server->now.time += TICK_NS / requests;
    server->handler = between(server, 0, HANDLERS - 1);
    resize(server, QUEUE, sites[QUEUE].used + 1);
    churn(server, CACHE, false);
    churn(server, CONNECTIONS, true);
    leak(server);
  }
  if (tick % sites[QUEUE].span == 0) resize(server, QUEUE, 0);
  if (server->leak == UNDER_SAWTOOTH && tick % (sites[LEAK].span / 5) == 0) resize(server, LEAK, 0);
  if (server->leak == AFTER_IDLE && tick == 2 * sites[LEAK].span)
    server->now.time += 60 * NS_PER_SECOND;
}

static void run_server(Server *server) {
  static const int spans[SITES][2] = {
      [WARM_UP] = {4, 120},  [FILLING] = {10, 100},       [PLUGIN] = {40, 390},
      [CACHE] = {200, 1200}, [QUEUE] = {8, 130},          [BURST] = {40, 120},
      [IN_FLIGHT] = {2, 12}, [CONNECTIONS] = {100, 2000}, [OLD_ROWS] = {1, 5},
      [LEAK] = {70, 190}};
  for (SiteKind kind = 0; kind < SITES; kind++) {
    bool is_present = kind == LEAK || between(server, 1, 4) > 1;
    server->sites[kind].bytes = is_present * between(server, 1000, 6000);
    server->sites[kind].span = between(server, spans[kind][0], spans[kind][1]);
  }
  if (between(server, 0, 1)) server->sites[OLD_ROWS].bytes = 0;
  server->sites[NEW_ROWS].bytes = server->sites[OLD_ROWS].bytes;
  int period = between(server, 40, 200), swing = between(server, 0, 12);
  for (; server->tick < TICKS; server->tick++)
    run_tick(server, (int)(20 + swing * sin(2 * G_PI * server->tick / period)));
}

/* Each stack is a handler, then a site, then the wrapper. */
static GArray *make_bins(Code *code) {
  const Module *module = code_intern_module(code, &(ModuleIdentity){.path = "server"});
  GArray *bins = g_array_new(false, false, sizeof(Bin));
  for (BinId id = 0; id < SITES * HANDLERS; id++) {
    PathStep path[] = {{.frame = code_intern_frame(code, module, 1 + id % HANDLERS)},
                       {.frame = code_intern_frame(code, module, 1 + HANDLERS + id / HANDLERS)},
                       {.frame = code_intern_frame(code, module, 0)}};
    Bin bin = {stacks_intern(code->stacks, path, 0, G_N_ELEMENTS(path)), .group = id};
    g_array_append_val(bins, bin);
  }
  return bins;
}

static Server *server_new(int seed, LeakKind kind, uint64_t sample_interval) {
  Server *server = g_new(Server, 1);
  *server = (Server){g_rand_new_with_seed(seed),
                     windows_new(0, (Point){0}),
                     {.time = 1},
                     sample_interval,
                     .leak = kind};
  return server;
}

static void server_free(Server *server) {
  g_rand_free(server->random);
  windows_free(server->windows);
  g_free(server);
}
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Server, server_free)

/* It exits now. */
static GArray *judge(Server *server, TrendVerdict *verdict) {
  windows_finish(server->windows, server->now);
  Code *code = code_new(&(SymbolOptions){0});
  g_autoptr(GArray) bins = make_bins(code);
  GrowthRules rules = {MIN_BYTES, true, server->sample_interval, 1, server->now.time, NULL};
  GArray *findings = growth_search(server->windows, bins, code, rules, verdict);
  code_free(code);
  return findings;
}

/* How many servers had each. */
typedef struct {
  int growing, unknown, steady;
  int named;       /* The leak's site is listed, */
  int well_sized;  /* with its bytes, and its rate, right within a quarter. */
  int false_alarm; /* A healthy site is listed. */
} Score;

static bool is_near(double value, double truth) { return fabs(value - truth) <= truth / 4; }

static void score_server(Server *server, Score *score) {
  TrendVerdict verdict;
  g_autoptr(GArray) findings = judge(server, &verdict);
  double bytes = 0, rate = 0, elsewhere = 0;
  for (guint i = 0; i < findings->len; i++) {
    const GrowthFinding *finding = &g_array_index(findings, GrowthFinding, i);
    bool is_leak = finding->order / HANDLERS == LEAK;
    *(is_leak ? &bytes : &elsewhere) += (double)finding->amount.bytes;
    rate += is_leak * finding->detail.bytes_per_second;
  }
  int ticks = TICKS - (server->leak == LATE ? server->sites[LEAK].span * 3 / 2 : 0);
  double seconds = (double)ticks * TICK_NS / NS_PER_SECOND;
  bool is_sized = server->leak == DOUBLING ? is_near(bytes, (double)server->capacity)
                                           : is_near(bytes, (double)server->leaked) &&
                                                 is_near(rate, server->leaked / seconds);
  score->growing += verdict == TREND_GROWING;
  score->steady += verdict == TREND_STEADY;
  score->unknown += trend_doubt(verdict) != NULL;
  score->named += bytes > 0;
  score->well_sized += bytes > 0 && is_sized;
  score->false_alarm += elsewhere > 0;
}

static int setting(const char *name, int usual) {
  const char *text = g_getenv(name);
  return text ? (int)g_ascii_strtoll(text, NULL, 10) : usual;
}

/* In percent. */
static Score measure(LeakKind kind, uint64_t sample_interval) {
  int count = setting("MIXTURES", USUAL_MIXTURES), first = setting("FIRST_SEED", 0);
  Score score = {0};
  for (int seed = first; seed < first + count; seed++) {
    g_autoptr(Server) server = server_new(seed * LEAK_KINDS + (int)kind, kind, sample_interval);
    run_server(server);
    score_server(server, &score);
  }
  double each = 100.0 / count;
  printf("| %s%s | %.1f | %.1f | %.1f | %.1f | %.1f | %.1f |\n", leak_names[kind],
         sample_interval ? ", sampled" : "", each * score.growing, each * score.unknown,
         each * score.steady, each * score.named, each * score.well_sized,
         each * score.false_alarm);
  return (Score){each * score.growing, each * score.unknown,    each * score.steady,
                 each * score.named,   each * score.well_sized, each * score.false_alarm};
}

Test(growth_mixtures, healthy_servers_are_quiet) {
  Score exact = measure(NONE, 0);
  cr_expect_leq(exact.false_alarm, 8);
  cr_expect_geq(exact.steady, 70);
  cr_expect_leq(measure(NONE, SAMPLE_INTERVAL).false_alarm, 8);
}

Test(growth_mixtures, leaks_are_named_and_sized) {
  for (LeakKind kind = STEADY; kind < LEAK_KINDS; kind++) {
    Score score = measure(kind, 0);
    cr_expect_geq(score.named, 90, "%s", leak_names[kind]);
    cr_expect_geq(score.well_sized, kind == RARE ? 50 : 80, "%s", leak_names[kind]);
  }
  cr_expect_geq(measure(STEADY, SAMPLE_INTERVAL).well_sized, 90);
}

/* ---- When one cannot tell -------------------------------------------------------------------- */

/* Allocates `count` blocks of 1,000 bytes over that time. Only IN_FLIGHT frees them, at once. */
typedef struct {
  SiteKind site;
  int count, milliseconds;
} Phase;

static TrendVerdict verdict_of(uint64_t sample_interval, const Phase *phases) {
  g_autoptr(Server) server = server_new(1, NONE, sample_interval);
  for (; phases->milliseconds; phases++) {
    uint64_t end = server->now.time + phases->milliseconds * (NS_PER_SECOND / 1000);
    for (int left = phases->count; left; left--) {
      server->now.time += (end - server->now.time) / left;
      Slot slot = allocate(server, phases->site, 1000);
      if (phases->site == IN_FLIGHT) release(server, &slot);
    }
    server->now.time = end;
  }
  TrendVerdict verdict;
  g_autoptr(GArray) findings = judge(server, &verdict);
  if (verdict == TREND_FELL_IDLE || verdict == TREND_IN_PHASES) cr_expect_eq(findings->len, 1);
  return verdict;
}

#define VERDICT(...) verdict_of(0, (Phase[]){__VA_ARGS__, {0}})

Test(growth_verdict, needs_time) {
  cr_expect_eq(VERDICT({LEAK, 5000, 500}), TREND_TOO_SHORT);
  cr_expect_eq(VERDICT({LEAK, 5000, 5000}), TREND_GROWING);
}

Test(growth_verdict, a_few_blocks_are_steady_only_if_they_came_early) {
  cr_expect_eq(VERDICT({LEAK, 7, 1000}, {LEAK, 0, 4000}), TREND_STEADY);
  cr_expect_eq(VERDICT({LEAK, 0, 4000}, {LEAK, 6, 1000}), TREND_FEW_WINDOWS);
}

Test(growth_verdict, needs_samples) {
  const Phase phases[] = {{WARM_UP, 5000, 100}, {IN_FLIGHT, 100000, 5000}, {0}};
  cr_expect_eq(verdict_of(512 * 1024, phases), TREND_FEW_SAMPLES);
  cr_expect_eq(verdict_of(SAMPLE_INTERVAL, phases), TREND_STEADY);
}

Test(growth_verdict, a_load_is_steady_only_if_it_has_settled) {
  cr_expect_eq(VERDICT({IN_FLIGHT, 5000, 5000}, {PLUGIN, 500, 10}, {IN_FLIGHT, 5000, 5000}),
               TREND_STEADY);
  cr_expect_eq(VERDICT({IN_FLIGHT, 8000, 8000}, {PLUGIN, 500, 10}, {IN_FLIGHT, 2000, 2000}),
               TREND_UNSETTLED);
}

Test(growth_verdict, the_last_phase_of_a_batch_job_is_no_proof) {
  cr_expect_eq(VERDICT({WARM_UP, 3000, 3000}, {CACHE, 300, 3000}, {LEAK, 4000, 4000}),
               TREND_IN_PHASES);
}

Test(growth_verdict, timers_after_the_load_give_no_all_clear) {
  cr_expect_eq(VERDICT({LEAK, 100000, 5000}, {IN_FLIGHT, 500, 5000}), TREND_FELL_IDLE);
  cr_expect_eq(VERDICT({IN_FLIGHT, 200000, 300}, {LEAK, 5000, 5000}, {IN_FLIGHT, 100, 5000}),
               TREND_FELL_IDLE);
  cr_expect_eq(VERDICT({WARM_UP, 100000, 300}, {IN_FLIGHT, 500, 5000}), TREND_STEADY);
}

static TrendVerdict verdict_of_table(uint64_t new_row_bytes) {
  g_autoptr(Server) server = server_new(1, NONE, 0);
  server->sites[OLD_ROWS].bytes = 1000;
  resize(server, OLD_ROWS, SLOTS);
  for (int left = SLOTS; left--; server->now.time += TICK_NS) {
    resize(server, OLD_ROWS, left);
    allocate(server, NEW_ROWS, new_row_bytes);
  }
  TrendVerdict verdict;
  g_array_unref(judge(server, &verdict));
  return verdict;
}

Test(growth_verdict, a_table_grows_only_if_its_new_rows_are_larger) {
  cr_expect_eq(verdict_of_table(500), TREND_OFFSET);
  cr_expect_eq(verdict_of_table(1000), TREND_STEADY);
  cr_expect_eq(verdict_of_table(2000), TREND_GROWING);
}

static guint sites_of_refilled_table(int new_rows) {
  g_autoptr(Server) server = server_new(1, NONE, 0);
  server->sites[OLD_ROWS].bytes = 1000;
  for (int i = 0; i < SLOTS; i++, server->now.time += TICK_NS) resize(server, OLD_ROWS, i + 1);
  resize(server, OLD_ROWS, SLOTS / 2);
  for (int i = 0; i < new_rows; i++, server->now.time += TICK_NS) allocate(server, NEW_ROWS, 1000);
  TrendVerdict verdict;
  g_autoptr(GArray) findings = judge(server, &verdict);
  return findings->len;
}

Test(growth_verdict, a_table_that_is_refilled_grows_only_past_its_old_size) {
  cr_expect_eq(sites_of_refilled_table(SLOTS / 2), 0);
  cr_expect_eq(sites_of_refilled_table(SLOTS), 1);
}
