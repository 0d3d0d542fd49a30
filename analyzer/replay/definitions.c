/* Reads a process's definitions: modules, frames, categories, heaps and known gaps. */
#include "base/address_ranges.h"
#include "read/records.h"
#include "replay/generated.h"
#include "replay/python_names.h"
#include "replay/run.h"

#include <string.h>

static void add_notice(Run *run, Notice notice) {
  notice.text = analysis_intern_name(run->state.analysis, notice.text);
  g_array_append_val(run->process->gaps, notice);
  if (notice_hides_blocks(&notice)) run->state.figures.missing |= MISSING_UNSEEN;
}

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
  loaded.module = code_intern_module(run->state.analysis->code, &identity);
  g_array_append_val(run->process->modules, loaded);
  if (loaded.module->allocator && run->process->image->header.flags & PROCESS_GLIBC_MALLOC)
    add_notice(run, (Notice){.kind = NOTICE_SECOND_ALLOCATOR, .text = loaded.module->name});
}

static void define_frame(Run *run, Cursor *fields) {
  uint64_t number = field_number(fields);
  uint64_t offset = field_number(fields);
  const GArray *modules = run->process->modules;
  FrameId frame = FRAME_UNKNOWN_CODE;
  if (number - 1 < modules->len) {
    const Module *module = g_array_index(modules, LoadedModule, number - 1).module;
    frame = code_define_frame(run->state.analysis->code, module, offset);
  }
  g_array_append_val(run->frames, frame);
}

static void define_callee(Run *run, Cursor *fields) {
  uint64_t number = field_number(fields);
  if (number < run->frames->len)
    code_note_callee(run->state.analysis->code, g_array_index(run->frames, FrameId, number),
                     field_number(fields));
}

CategoryId run_category(Run *run, uint64_t code) {
  if (!code) return NO_CATEGORY;
  CategoryId id = GPOINTER_TO_UINT(g_hash_table_lookup(run->categories, GSIZE_TO_POINTER(code)));
  run->state.figures.stats[STAT_UNKNOWN_CATEGORIES] += !id;
  return id ?: CATEGORY_UNKNOWN;
}

HeapId run_heap(Run *run, uint64_t declared_id) {
  HeapId id = GPOINTER_TO_UINT(g_hash_table_lookup(run->heaps, GSIZE_TO_POINTER(declared_id)));
  run->state.figures.stats[STAT_UNKNOWN_HEAPS] += !id;
  return id;
}

static void define_category(Run *run, Cursor *fields) {
  uint64_t code = field_number(fields);
  CategoryId parent = run_category(run, field_number(fields));
  g_autofree char *name = field_string(fields);
  CategoryId id = category_tree_add_child(run->state.analysis->categories, parent, name);
  DeclaredCategory declared = {id, id != parent && id > CATEGORY_LOADER ? (uint32_t)code : 0};
  g_array_append_val(run->process->categories, declared);
  g_hash_table_insert(run->categories, GSIZE_TO_POINTER(code), GUINT_TO_POINTER(id));
}

static void define_heap(Run *run, Cursor *fields) {
  Heap heap = {.declared_id = (uint32_t)field_number(fields)};
  uint64_t parent = field_number(fields);
  heap.parent = parent <= HEAP_MMAP ? (HeapId)parent : run_heap(run, parent);
  heap.category = run_category(run, field_number(fields));
  g_autofree char *name = field_string(fields);
  heap.name = name;
  uint32_t id = analysis_intern_heap(run->state.analysis, heap);
  if (id != NO_HEAP) g_array_append_val(run->process->heaps, id);
  g_hash_table_insert(run->heaps, GUINT_TO_POINTER(heap.declared_id), GUINT_TO_POINTER(id));
}

static void define_gap(Run *run, Cursor *fields) {
  GapKind kind = (GapKind)field_number(fields);
  g_autofree char *detail = field_string(fields);
  if (kind == GAP_DEEPBIND || kind == GAP_OWN_ALLOCATOR)
    run->state.figures.traits |= HAS_BLIND_SPOT;
  add_notice(run, (Notice){.kind = NOTICE_GAP, .code = kind, .text = detail});
}

static void define_allocator_data(Run *run, Cursor *fields) {
  AddressRange range = {.start = field_number(fields)};
  range.end = range.start + field_number(fields);
  g_array_append_val(run->process->allocator_data, range);
}

static void define(Run *run, Record *record) {
  Cursor *fields = &record->payload;
  switch (record->type) {
  case RECORD_MODULE: define_module(run, fields); break;
  case RECORD_FRAME: define_frame(run, fields); break;
  case RECORD_CALLEE: define_callee(run, fields); break;
  case RECORD_CATEGORY: define_category(run, fields); break;
  case RECORD_HEAP: define_heap(run, fields); break;
  case RECORD_ALLOCATOR_DATA: define_allocator_data(run, fields); break;
  case RECORD_GAP: define_gap(run, fields); break;
  case RECORD_SUPPRESSIONS: {
    g_autofree char *piece = field_string(fields);
    g_string_append(run->process->suppressions, piece);
    break;
  }
  default: run->state.figures.stats[STAT_UNKNOWN_RECORDS]++;
  }
}

void run_read_definitions(Run *run) {
  static const FrameId markers[FRAME_FIRST_DEFINED] = {FRAME_CUT, FRAME_UNKNOWN_CODE};
  Process *process = run->process;
  g_array_set_size(process->modules, 0);
  g_array_set_size(process->categories, 0);
  g_array_set_size(process->heaps, 0);
  g_array_set_size(process->gaps, 0);
  g_string_truncate(process->suppressions, 0);
  g_array_append_vals(run->frames, markers, FRAME_FIRST_DEFINED);

  g_autoptr(RecordReader) reader =
      record_reader_new(process->image, image_stream(process->image, STREAM_DEFINITIONS));
  g_autoptr(GeneratedNames) generated =
      generated_names_new(run->state.analysis->code, process->image, run->frames);
  g_autoptr(PythonNames) python = python_names_new(run->state.analysis->code, run->frames);
  for (Record record; record_reader_next(reader, &record);)
    if (!generated_names_read(generated, &record) && !python_names_read(python, &record))
      define(run, &record);
  uint32_t traits = python_names_traits(python);
  if (traits) add_notice(run, (Notice){.kind = NOTICE_PYTHON, .code = traits, .text = ""});
  RuntimeKind unnamed = generated_names_apply(generated);
  if (unnamed) add_notice(run, (Notice){.kind = NOTICE_UNNAMED_CODE, .code = unnamed, .text = ""});
  if (record_reader_failed(reader)) run->state.figures.missing |= MISSING_DAMAGED;

  uint64_t *stats = run->state.figures.stats;
  memcpy(run->definition_stats, stats, sizeof run->definition_stats);
  memset(stats, 0, sizeof run->definition_stats);
  const Code *code = run->state.analysis->code;
  run->frame_map = (FrameMap){code->stacks, (FrameId *)(void *)run->frames->data, run->frames->len,
                              code->frames->len};
}
