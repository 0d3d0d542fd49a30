/* Reads a process's definitions: modules, frames, categories, heaps and known gaps. */
#include "analysis/completeness.h"
#include "read/records.h"
#include "replay/run.h"

static void define_module(Run *run, Cursor *fields) {
  LoadedModule loaded = {.bias = field_number(fields)};
  loaded.start = field_number(fields);
  loaded.end = field_number(fields);
  g_autofree char *path = field_string(fields);
  Cursor build_id = field_bytes(fields);
  ModuleIdentity identity = {
      .path = path, .build_id = build_id.at, .build_id_bytes = cursor_left(&build_id)};
  identity.file_size = field_number(fields);
  identity.mtime_ns = field_number(fields);
  loaded.module = code_intern_module(run->analysis->code, &identity);
  g_array_append_val(run->process->modules, loaded);
  if (loaded.module->allocator && run->process->image->header.flags & PROCESS_GLIBC_MALLOC)
    completeness_note_second_allocator(run->analysis, run->process, loaded.module->name);
}

/* A stack starts at the allocator's caller, also where the standard operator new calls malloc. */
static bool is_hidden(const Module *module, uint64_t offset) {
  if (g_str_has_prefix(module->name, "libheapledger.so")) return true;
  return module->cxx_runtime &&
         g_str_has_prefix(module_symbols_function(module->symbols, offset) ?: "", "operator new");
}

static void define_frame(Run *run, Cursor *fields) {
  uint64_t number = field_number(fields);
  uint64_t offset = field_number(fields);
  const GArray *modules = run->process->modules;
  FrameId frame = FRAME_UNKNOWN_CODE;
  if (number - 1 < modules->len) {
    const Module *module = g_array_index(modules, LoadedModule, number - 1).module;
    frame = is_hidden(module, offset) ? FRAME_HIDDEN
                                      : code_intern_frame(run->analysis->code, module, offset);
  }
  g_array_append_val(run->frames, frame);
}

CategoryId run_category(Run *run, uint64_t code) {
  if (!code) return NO_CATEGORY;
  CategoryId id = GPOINTER_TO_UINT(g_hash_table_lookup(run->categories, GSIZE_TO_POINTER(code)));
  run->process->stats[STAT_UNKNOWN_CATEGORIES] += !id;
  return id ?: CATEGORY_UNKNOWN;
}

HeapId run_heap(Run *run, uint64_t declared_id) {
  HeapId id = GPOINTER_TO_UINT(g_hash_table_lookup(run->heaps, GSIZE_TO_POINTER(declared_id)));
  run->process->stats[STAT_UNKNOWN_HEAPS] += !id;
  return id;
}

static void define_category(Run *run, Cursor *fields) {
  uint64_t code = field_number(fields);
  CategoryId parent = run_category(run, field_number(fields));
  g_autofree char *name = field_string(fields);
  CategoryId id = category_tree_add_child(run->analysis->categories, parent, name);
  if (id != parent && id > CATEGORY_LOADER)
    category_at(run->analysis->categories, id)->code = (uint32_t)code;
  g_hash_table_insert(run->categories, GSIZE_TO_POINTER(code), GUINT_TO_POINTER(id));
}

static void define_heap(Run *run, Cursor *fields) {
  Heap heap = {.declared_id = (uint32_t)field_number(fields)};
  uint64_t parent = field_number(fields);
  heap.parent = parent <= HEAP_MMAP ? (HeapId)parent : run_heap(run, parent);
  heap.category = run_category(run, field_number(fields));
  g_autofree char *name = field_string(fields);
  heap.name = name;
  g_hash_table_insert(run->heaps, GUINT_TO_POINTER(heap.declared_id),
                      GUINT_TO_POINTER(analysis_intern_heap(run->analysis, heap)));
}

static void define_gap(Run *run, Cursor *fields) {
  GapKind kind = (GapKind)field_number(fields);
  g_autofree char *detail = field_string(fields);
  run->has_blind_spot |= kind == GAP_DEEPBIND;
  completeness_note_gap(run->analysis, run->process, kind, detail);
}

static void define(Run *run, Record *record) {
  Cursor *fields = &record->payload;
  switch (record->type) {
  case RECORD_MODULE: define_module(run, fields); break;
  case RECORD_FRAME: define_frame(run, fields); break;
  case RECORD_CATEGORY: define_category(run, fields); break;
  case RECORD_HEAP: define_heap(run, fields); break;
  case RECORD_GAP: define_gap(run, fields); break;
  case RECORD_SUPPRESSIONS: {
    g_autofree char *piece = field_string(fields);
    g_string_append(run->process->suppressions, piece);
    break;
  }
  default: run->process->stats[STAT_UNKNOWN_RECORDS]++;
  }
}

void run_read_definitions(Run *run) {
  static const FrameId markers[FRAME_FIRST_DEFINED] = {FRAME_CUT, FRAME_UNKNOWN_CODE};
  Process *process = run->process;
  g_array_set_size(process->modules, 0);
  g_string_truncate(process->suppressions, 0);
  g_array_append_vals(run->frames, markers, FRAME_FIRST_DEFINED);

  g_autoptr(RecordReader) reader =
      record_reader_new(process->image, image_stream(process->image, STREAM_DEFINITIONS));
  for (Record record; record_reader_next(reader, &record);) define(run, &record);
  if (record_reader_failed(reader)) process->missing |= MISSING_DAMAGED;
  run->frame_map = (FrameMap){run->analysis->code->stacks, (FrameId *)(void *)run->frames->data,
                              run->frames->len};
}
