#include "stack/generated.h"

#include "code_cpu.h"
#include "common/format/container.h"
#include "stack/perf_map.h"
#include "stack/readable.h"
#include "stack/rules.h"
#include "stack/runtimes.h"
#include "state/memory.h"
#include "stream/put.h"

#include <string.h>

enum {
  MAX_SITES = 1 << 16, /* When all are used, learning starts over. */
  BUCKETS = 1 << 14,
  BUCKET_SHIFT = 9,
  SAMPLE_BYTES = BUFFERS_SCRATCH_BYTES,
  MAX_MAPS = 4,
  MOST_LINES = 3, /* More tell nothing new of a site, and would cost sites times lines. */
  CHECKS_PER_TICK = 8,
};

/* A return address, with the code around it as it was at first. */
typedef struct {
  uintptr_t ip;
  uint32_t frame;
  uint32_t next : 29; /* In its bucket: one more than an index, or 0. */
  uint32_t retired : 1;
  uint32_t lines : 2; /* That have covered it. */
  uint8_t sample[SAMPLE_BYTES];
} Site;

typedef struct {
  uint32_t buckets[BUCKETS];
  Site sites[MAX_SITES];
} Sites;

atomic_bool has_generated_code;

static Lock lock; /* Taken before that of the rules. */
static Sites *known;
static uint32_t site_count;
static _Atomic uintptr_t lowest, highest; /* Of their addresses. */
static _Atomic uint64_t last_tick;
static _Atomic int checks_left;
static RuntimeKind generator;

/* Its own, then those of the processes that it was forked from, as they were when each began. */
static PerfMap first_maps[MAX_MAPS], maps[MAX_MAPS];

void generated_start(int pid, uint32_t flags) {
  lock = (Lock){0};
  has_generated_code = false;
  known = NULL;
  perf_map_after_fork();
  if (first_maps[0].pid != pid)
    memmove(first_maps + 1, first_maps, sizeof first_maps - sizeof *first_maps);
  first_maps[0] = perf_map_start(pid, flags & PROCESS_ALREADY_RUNNING);
  memcpy(maps, first_maps, sizeof maps);
}

/* ---- The sites ------------------------------------------------------------------------------- */

static uint32_t *bucket_of(uintptr_t block) { return &known->buckets[block % BUCKETS]; }

/* `visit` returns whether the site stays. */
static void visit_sites(Span range, bool (*visit)(Site *, void *), void *context) {
  uintptr_t first = range.start >> BUCKET_SHIFT;
  uintptr_t blocks = ((range.start + range.bytes - 1) >> BUCKET_SHIFT) - first + 1;
  for (uintptr_t i = 0; i < blocks && i < BUCKETS; i++) {
    Site *before = NULL;
    for (uint32_t number = *bucket_of(first + i); number;) {
      Site *site = &known->sites[number - 1];
      number = site->next;
      if (!span_has(range, site->ip - 1) || visit(site, context))
        before = site;
      else if (before)
        before->next = number;
      else
        *bucket_of(first + i) = number;
    }
  }
}

static void retire(Site *site) {
  if (!site->retired) rules_forget(site->ip);
  site->retired = true;
}

static bool drop_site(Site *site, void *count) {
  retire(site);
  ++*(uint32_t *)count;
  return false;
}

static void drop_all_sites(void) {
  for (uint32_t i = 0; i < site_count; i++) retire(&known->sites[i]);
  memset(known->buckets, 0, sizeof known->buckets);
  site_count = 0;
}

static void take_sample(uintptr_t ip, uint8_t sample[SAMPLE_BYTES]) {
  readable_copy(sample, ip - SAMPLE_BYTES / 2, SAMPLE_BYTES);
}

static void add_site(uintptr_t ip, uint32_t frame) {
  uint32_t *bucket = bucket_of((ip - 1) >> BUCKET_SHIFT);
  Site *site = &known->sites[site_count];
  *site = (Site){.ip = ip, .frame = frame, .next = *bucket};
  take_sample(ip, site->sample);
  *bucket = ++site_count;
  if (ip < lowest) lowest = ip;
  if (ip > highest) highest = ip;
}

/* ---- Names ----------------------------------------------------------------------------------- */

/* A JVM patches the targets of calls and the addresses of objects into code that is in use. */
static bool looks_alike(const uint8_t *before, const uint8_t *now) {
  unsigned same = 0;
  unsigned compared = 0;
  for (unsigned i = 0; i < SAMPLE_BYTES; i++) {
    if (!before[i] && !now[i]) continue;
    compared++;
    same += before[i] == now[i];
  }
  return compared && 3 * same >= 2 * compared;
}

/* One that is seen to be other code now is of no more interest. If that code returns to the same
 * address, it may have passed for the old one since the map was last read. */
static bool judge_site(Site *site, void *unused) {
  (void)unused;
  uint8_t now[SAMPLE_BYTES];
  take_sample(site->ip, now);
  bool alike = looks_alike(site->sample, now);
  if (alike || (!site->retired && cpu_call_before(now + SAMPLE_BYTES / 2)))
    definitions_put(RECORD_FRAME_COVERED, FIELDS(NUMBER(site->frame), NUMBER(alike)));
  retire(site);
  return alike && ++site->lines < MOST_LINES;
}

static void put_name(Span code, const char *name, bool inherited) {
  definitions_put(RECORD_CODE_NAME, FIELDS(NUMBER(code.start), NUMBER(code.bytes), text_field(name),
                                           NUMBER(inherited)));
}

static void on_line(void *map, Span code, const char *name) {
  put_name(code, name, map != maps);
  visit_sites(code, judge_site, NULL);
}

static void read_maps(void) {
  for (int i = MAX_MAPS; i-- > 0;)
    if (maps[i].pid) perf_map_read(&maps[i], on_line, &maps[i]);
}

void generated_read_names(void) {
  if (!has_generated_code) return;
  lock_take(&lock);
  read_maps();
  lock_release(&lock);
}

void generated_catch_up(uint64_t tick) {
  if (last_tick == tick || atomic_exchange(&last_tick, tick) == tick) return;
  checks_left = CHECKS_PER_TICK;
  generated_read_names();
}

bool generated_check(void) {
  if (checks_left <= 0) return false;
  checks_left--;
  generated_read_names();
  return true;
}

/* ---- Frames ---------------------------------------------------------------------------------- */

static bool begin(void) {
  if (!(known = memory_take(sizeof *known))) return false;
  site_count = 0;
  lowest = UINTPTR_MAX;
  highest = 0;
  generator = runtimes_generator();
  definitions_put(RECORD_RUNTIME, FIELDS(NUMBER(generator)));
  checks_left = CHECKS_PER_TICK;
  has_generated_code = true;
  return true;
}

static StepRule define(uintptr_t ip) {
  if (!known && !begin()) return (StepRule){.kind = RULE_LAST, .frame = FRAME_UNKNOWN_CODE};
  read_maps();
  if (site_count == MAX_SITES) drop_all_sites();
  /* Such a JVM's methods leave BP as their callers had it, so a walk would skip them. */
  bool has_frames = generator != RUNTIME_JVM_WITHOUT_FRAMES;
  StepRule rule = frame_pointer_rule(has_frames ? RULE_FRAME_POINTER : RULE_NO_FRAME);
  rule = rules_add_generated(ip, rule);
  if (rule.frame >= FRAME_FIRST_DEFINED) add_site(ip, rule.frame);
  return rule;
}

StepRule generated_rule(uintptr_t ip) {
  lock_take(&lock);
  StepRule rule = rules_known(ip);
  if (rule.kind == RULE_UNKNOWN) rule = define(ip);
  lock_release(&lock);
  return rule;
}

void generated_forget(Span range) {
  if (!range.bytes || range.start >= highest || range.start + range.bytes < lowest) return;
  lock_take(&lock);
  uint32_t dropped = 0;
  visit_sites(range, drop_site, &dropped);
  if (dropped) {
    read_maps();
    put_name(range, "", false);
  }
  lock_release(&lock);
}
