#include "stack/rules.h"

#include "host/host.h"
#include "stack/learn.h"
#include "stack/modules.h"
#include "stack/runtimes.h"
#include "state/memory.h"
#include "stream/put.h"

#include <link.h>
#include <string.h>
#include <sys/auxv.h>

enum {
  FIRST_ENTRIES = 1 << 10,
  MAX_ENTRIES = 1 << 18, /* When they are half used, learning starts over. */
  MAX_PROGRAMS = 256,
};

RuleTable *_Atomic rule_table;

static Lock lock; /* Guards all writes here, and the modules. */
static uint64_t used_entries;
static uint32_t next_frame;
static StepProgram programs[MAX_PROGRAMS];
static uint32_t program_count;

static size_t table_bytes(uint64_t entries) {
  return sizeof(RuleTable) + entries * sizeof(RuleEntry);
}

static RuleTable *new_table(uint64_t entries) {
  RuleTable *table = memory_take(table_bytes(entries));
  if (!table) return NULL;
  table->mask = entries - 1;
  used_entries = 0;
  return table;
}

static void insert(RuleTable *table, uintptr_t ip, uint64_t rule) {
  uint64_t i = rule_hash(ip);
  while (table->entries[i & table->mask].ip) i++;
  RuleEntry *entry = &table->entries[i & table->mask];
  atomic_store_explicit(&entry->rule, rule, memory_order_relaxed);
  atomic_store_explicit(&entry->ip, ip, memory_order_release); /* Pairs with rules_find(). */
  used_entries++;
}

static uint64_t count_known(const RuleTable *table) {
  uint64_t known = 0;
  for (uint64_t i = 0; i <= table->mask; i++) known += table->entries[i].ip > FORGOTTEN_IP;
  return known;
}

/* Keeps the table at most half full. */
static bool make_room(void) {
  RuleTable *old = rule_table;
  uint64_t entries = old->mask + 1;
  if (used_entries < entries / 2) return true;
  bool crowded = count_known(old) >= entries / 4;
  bool start_over = crowded && entries == MAX_ENTRIES;
  RuleTable *table = new_table(crowded && !start_over ? 2 * entries : entries);
  if (!table) return false;
  for (const RuleEntry *entry = old->entries; !start_over && entry < old->entries + entries;
       entry++)
    if (entry->ip > FORGOTTEN_IP) insert(table, entry->ip, entry->rule);
  rule_table = table;
  memory_discard(old, table_bytes(entries));
  return true;
}

static StepRule number_program(const StepProgram *program) {
  uint32_t number = 0;
  while (number < program_count && memcmp(&programs[number], program, sizeof *program) != 0)
    number++;
  if (number == MAX_PROGRAMS) return (StepRule){.kind = RULE_ALL_REGISTERS};
  if (number == program_count) programs[program_count++] = *program;
  return (StepRule){.kind = RULE_PROGRAM, .words = (uint16_t)number};
}

const StepProgram *rules_program(StepRule rule) { return &programs[rule.words]; }

static const StepRule CUT = {.kind = RULE_LAST, .frame = FRAME_CUT};

static StepRule number(uintptr_t ip, StepRule rule) {
  rule.frame = next_frame++;
  insert(rule_table, ip, rule.bits);
  return rule;
}

static StepRule add(uintptr_t ip, StepRule rule, RecordType type, const Field *fields,
                    size_t count) {
  return make_room() && definitions_put(type, fields, count) ? number(ip, rule) : CUT;
}

static StepRule define(uintptr_t ip, StepRule rule, const LoadedModule *loaded) {
  const Module *module = modules_get(loaded);
  if (!module) return CUT;
  return add(ip, rule.kind == RULE_LAST ? runtimes_rule(loaded, ip) : rule, RECORD_FRAME,
             FIELDS(NUMBER(module->number), NUMBER(ip - module->bias)));
}

StepRule rules_add_generated(uintptr_t ip, StepRule rule) {
  lock_take(&lock);
  rule = add(ip, rule, RECORD_GENERATED_FRAME, FIELDS(NUMBER(ip)));
  lock_release(&lock);
  return rule;
}

uint32_t rules_number_frame(uint64_t hash, bool (*define_frame)(const void *context),
                            const void *context) {
  uintptr_t key = hash >> 1 | UINT64_C(1) << 63; /* No code lies there. */
  StepRule rule = rules_known(key);
  if (rule.kind != RULE_UNKNOWN) return rule.frame;
  lock_take(&lock);
  rule = rules_known(key);
  if (rule.kind == RULE_UNKNOWN)
    rule = make_room() && define_frame(context) ? number(key, CUT) : CUT;
  lock_release(&lock);
  return rule.frame;
}

void rules_forget(uintptr_t ip) {
  lock_take(&lock);
  RuleTable *table = rule_table;
  for (uint64_t i = rule_hash(ip); table->entries[i & table->mask].ip; i++)
    if (table->entries[i & table->mask].ip == ip) table->entries[i & table->mask].ip = FORGOTTEN_IP;
  this_process.unloads++;
  lock_release(&lock);
}

StepRule rules_get(uintptr_t ip) {
  StepRule rule = rules_known(ip);
  if (rule.kind != RULE_UNKNOWN) return rule;
  LoadedModule loaded = loader_module_at(ip - 1);
  if (!loaded.handle) return (StepRule){.kind = RULE_LAST, .frame = FRAME_UNKNOWN_CODE};

  StepProgram program;
  StepRule learnt = learn_rule(ip, &program);
  lock_take(&lock);
  rule = rules_known(ip);
  if (rule.kind == RULE_UNKNOWN)
    rule = define(ip, learnt.kind == RULE_PROGRAM ? number_program(&program) : learnt, &loaded);
  lock_release(&lock);
  return rule;
}

static void forget(Span span) {
  RuleTable *table = rule_table;
  for (RuleEntry *entry = table->entries; entry <= table->entries + table->mask; entry++)
    if (span_has(span, entry->ip - 1)) entry->ip = FORGOTTEN_IP;
  this_process.unloads++;
}

void rules_note_loader_free(const void *block) {
  loader_before_free();
  if (!this_process.recording) return;
  lock_take(&lock);
  Span span = modules_remove(block);
  if (span.bytes) forget(span);
  lock_release(&lock);
}

void rules_define_modules(void) {
  lock_take(&lock);
  for (const struct link_map *map = _r_debug.r_map; map && this_process.recording;
       map = map->l_next) {
    LoadedModule loaded = loader_module_at((uintptr_t)map->l_ld);
    bool is_vdso = map->l_addr == getauxval(AT_SYSINFO_EHDR);
    if (loaded.handle && !is_vdso && !span_has(host.recorder, (uintptr_t)map->l_ld))
      modules_get(&loaded);
  }
  lock_release(&lock);
}

bool rules_start(void) {
  lock = (Lock){0};
  next_frame = FRAME_FIRST_DEFINED;
  modules_start();
  rule_table = new_table(FIRST_ENTRIES);
  return rule_table != NULL;
}
