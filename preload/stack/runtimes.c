#include "stack/runtimes.h"

#include "code_cpu.h"
#include "host/dynamic.h"
#include "host/jvm.h"
#include "stack/unwind_table.h"
#include "stream/put.h"

#include <string.h>

enum { MAX_GO_MODULES = 16 };

static const struct link_map *_Atomic jvm, *_Atomic v8;
static bool v8_is_in_trace;

/* Go's libraries cannot be unloaded. An entry is whole before the count includes it. */
static GoTable go_tables[MAX_GO_MODULES];
_Atomic unsigned go_module_count;

static uint64_t readable_bytes_from(Segments segments, uintptr_t address) {
  for (const ElfW(Phdr) *segment = segments.first; segment < segments.end; segment++) {
    Span span = {segments.bias + segment->p_vaddr, segment->p_filesz};
    if (segment->p_type == PT_LOAD && segment->p_flags & PF_R && span_has(span, address))
      return span.start + span.bytes - address;
  }
  return 0;
}

/* No symbol leads to the table, so the data is searched for the global that does. */
static GoTable find_go_table(Segments segments) {
  for (const ElfW(Phdr) *segment = segments.first; segment < segments.end; segment++) {
    if (segment->p_type != PT_LOAD || !(segment->p_flags & PF_W)) continue;
    uintptr_t start = segments.bias + segment->p_vaddr;
    const uint64_t *end = (const uint64_t *)((start + segment->p_filesz) & -sizeof *end);
    for (const uint64_t *word = (const uint64_t *)(start & -sizeof *word);
         word + GO_MODULE_WORDS <= end; word++) {
      uint64_t at = word[GO_MODULE_TABLE];
      if (!go_module_may_start(at, word[GO_MODULE_NAMES])) continue;
      GoTable table =
          go_table_open((const void *)at, readable_bytes_from(segments, at), word[GO_MODULE_TEXT]);
      if (table.count && readable_bytes_from(segments, table.text)) return table;
    }
  }
  return (GoTable){0};
}

static const GoTable *go_table_at(uintptr_t address) {
  for (const GoTable *table = go_tables; table < go_tables + go_module_count; table++)
    if (go_table_find(table, address) < table->count) return table;
  return NULL;
}

static void note_go(Segments segments) {
  GoTable table = find_go_table(segments);
  if (!table.count || go_module_count == MAX_GO_MODULES) return;
  go_tables[go_module_count] = table;
  go_module_count++;
}

void runtimes_note(const LoadedModule *module, Segments segments) {
  const struct link_map *handle = module->handle;
  if (jvm_is_in(handle)) jvm = handle;
  if (dynamic_symbol(handle, "_ZN2v87Isolate10GetCurrentEv")) {
    v8 = handle;
    v8_is_in_trace = false;
  }
  const void *of_cgo = dynamic_symbol(handle, GO_CGO_EXPORT);
  if (of_cgo && !go_table_at((uintptr_t)of_cgo)) note_go(segments);
}

void runtimes_forget(const void *handle) {
  if (jvm == handle) jvm = NULL;
  if (v8 == handle) v8 = NULL;
}

void runtimes_forget_all(void) { jvm = v8 = NULL; }

GoFunction runtimes_go_function(uintptr_t address) {
  const GoTable *table = go_table_at(address);
  return table ? go_table_function(table, go_table_find(table, address)) : (GoFunction){.name = ""};
}

GoFunction runtimes_go_function_named(uintptr_t address, const char *name) {
  const GoTable *table = go_table_at(address);
  for (uint32_t index = 0; table && index < table->count; index++) {
    GoFunction function = go_table_function(table, index);
    if (strcmp(function.name, name) == 0) return function;
  }
  return (GoFunction){.name = ""};
}

static StepRule go_rule(const char *function, uintptr_t ip) {
  if (strcmp(function, "runtime.goexit") == 0) return (StepRule){.kind = RULE_LAST};
  int goroutine = strcmp(function, "runtime.asmcgocall") == 0
                      ? cpu_go_saved_goroutine((const uint8_t *)ip)
                      : -1;
  if (goroutine < 0) return frame_pointer_rule(RULE_GO_FRAME);
  return (StepRule){.kind = RULE_GO_SWITCH, .words = (uint16_t)goroutine};
}

StepRule runtimes_rule(const LoadedModule *module, uintptr_t ip) {
  const char *function = runtimes_go_function(ip - 1).name;
  if (*function) return go_rule(function, ip);
  UnwindEntry entry;
  if (module->handle != v8 || unwind_table_find(module, ip - 1, &entry))
    return (StepRule){.kind = RULE_LAST};
  /* One of V8's builtins. Without flags, a script may never have a frame that is not. */
  if (!v8_is_in_trace) definitions_put(RECORD_RUNTIME, FIELDS(NUMBER(RUNTIME_V8)));
  v8_is_in_trace = true;
  return frame_pointer_rule(RULE_FRAME_POINTER);
}

RuntimeKind runtimes_generator(void) {
  const struct link_map *java = jvm;
  if (!java) return v8 ? RUNTIME_V8 : RUNTIME_UNKNOWN;
  return jvm_flag_is_set(java, "PreserveFramePointer") ? RUNTIME_JVM : RUNTIME_JVM_WITHOUT_FRAMES;
}
