/* Call stacks. Modules and frames are numbered from 0 elsewhere, and from 1 here. */
#include "index/selection.h"
#include "symbols/identity.h"
#include "tables/callsites.h"
#include "tables/tables.h"

/* `loaded` is NULL if it is only known from processes that were left out. */
static void put_mapping(Table *table, const Module *module, const LoadedModule *loaded) {
  g_autofree char *build_id = module_identity_build_id(&module->identity);
  table_put(table, module->id + 1,
            CELLS(TEXT(build_id), INTEGER(0), INTEGER(0),
                  loaded ? INTEGER(loaded->start) : NO_VALUE,
                  loaded ? INTEGER(loaded->end) : NO_VALUE,
                  loaded ? INTEGER(loaded->bias) : NO_VALUE, TEXT(module->identity.path)));
}

/* A module has one row, with its place in the first process that loaded it. */
static bool build_mappings(Storage *storage, G_GNUC_UNUSED GError **error) {
  const Analysis *analysis = storage->analysis;
  Table *table = storage_table(storage, &mapping_table);
  for (guint i = 0; i < analysis->code->modules->len; i++)
    put_mapping(table, analysis->code->modules->pdata[i], NULL);
  for (Upid upid = analysis->processes->len - 1; upid > 0; upid--) {
    const Process *process = analysis_process(analysis, upid);
    for (guint i = 0; process->needed && i < process->modules->len; i++) {
      const LoadedModule *loaded = &g_array_index(process->modules, LoadedModule, i);
      put_mapping(table, loaded->module, loaded);
    }
  }
  return true;
}

static bool build_frames(Storage *storage, G_GNUC_UNUSED GError **error) {
  Code *code = storage->analysis->code;
  for (FrameId id = 0; id < code->frames->len; id++) {
    const Frame *frame = code_frame(code, id);
    table_append(storage_table(storage, &frame_table),
                 CELLS(TEXT(frame_function(frame)), KEY(frame->module ? frame->module->id + 1 : 0),
                       INTEGER(frame->offset), KEY(id + 1)));
  }
  return true;
}

static bool build_symbols(Storage *storage, G_GNUC_UNUSED GError **error) {
  Code *code = storage->analysis->code;
  for (FrameId id = 0; id < code->frames->len; id++) {
    const SourceFrames *source = code_source(code, id);
    for (size_t i = 0; i < source->count; i++) {
      const SourceFrame *call = &source->frames[i];
      table_append(storage_table(storage, &symbol_table),
                   CELLS(KEY(id + 1), TEXT(call->function), TEXT(call->file), KEY(call->line),
                         INTEGER(i + 1 < source->count)));
    }
  }
  return true;
}

static bool build_callsites(Storage *storage, G_GNUC_UNUSED GError **error) {
  Table *table = storage_table(storage, &callsite_table);
  for (uint32_t id = 1; id < callsites_limit(storage->callsites); id++) {
    CallNode node = callsites_node(storage->callsites, id);
    table_append(table, CELLS(INTEGER(node.depth), KEY(node.parent), KEY(node.frame + 1)));
  }
  return true;
}

static void add_stack(Storage *storage, const Process *process, const TallyRow *row) {
  const char *heap = filter_options(storage->analysis->filter)->heap ?: "libc.malloc";
  Amount freed = row->counts.live; /* Negative, as Perfetto has it. */
  amount_subtract(&freed, row->counts.allocated);
  Amount changes[] = {row->counts.allocated, freed};
  for (size_t i = 0; i < G_N_ELEMENTS(changes); i++) {
    if (!changes[i].blocks && !changes[i].bytes) continue;
    table_append(storage_table(storage, &heap_profile_table),
                 CELLS(INTEGER(process->figures.now.time), KEY(process->upid), TEXT(heap),
                       KEY(row->bin.stack), INTEGER(changes[i].blocks), INTEGER(changes[i].bytes)));
  }
}

static bool build_heap_profile(Storage *storage, G_GNUC_UNUSED GError **error) {
  g_autoptr(GPtrArray) processes = analysis_selected(storage->analysis);
  for (guint i = 0; i < processes->len; i++) {
    const Process *process = processes->pdata[i];
    g_autoptr(GArray) rows = index_tally(storage->analysis, process, process->figures.now);
    tally_rows_fold_stacks(rows);
    FOR_EACH_ROW(row, rows) add_stack(storage, process, row);
  }
  return true;
}

const TableSpec mapping_table = {
    "stack_profile_mapping", "The programs and libraries in call stacks", build_mappings,
    COLUMNS({"id", COLUMN_ROW_ID}, {"build_id", COLUMN_TEXT}, {"exact_offset", COLUMN_INTEGER},
            {"start_offset", COLUMN_INTEGER}, {"start", COLUMN_INTEGER}, {"end", COLUMN_INTEGER},
            {"load_bias", COLUMN_INTEGER}, {"name", COLUMN_TEXT})};

const TableSpec frame_table = {
    "stack_profile_frame", "Return addresses, each with the function that holds it", build_frames,
    COLUMNS({"id", COLUMN_ROW_ID}, {"name", COLUMN_TEXT}, {"mapping", COLUMN_KEY},
            {"rel_pc", COLUMN_INTEGER}, {"symbol_set_id", COLUMN_KEY},
            {"deobfuscated_name", COLUMN_TEXT}, {"type", COLUMN_TEXT})};

const TableSpec symbol_table = {
    "stack_profile_symbol", "The calls at each frame, innermost first, with file and line",
    build_symbols,
    COLUMNS({"id", COLUMN_ROW_ID}, {"symbol_set_id", COLUMN_KEY}, {"name", COLUMN_TEXT},
            {"source_file", COLUMN_TEXT}, {"line_number", COLUMN_INTEGER},
            {"inlined", COLUMN_INTEGER})};

const TableSpec callsite_table = {"stack_profile_callsite",
                                  "Call stacks as a tree. depth is 0 at the outermost frame",
                                  build_callsites,
                                  COLUMNS({"id", COLUMN_ROW_ID}, {"depth", COLUMN_INTEGER},
                                          {"parent_id", COLUMN_KEY}, {"frame_id", COLUMN_KEY})};

const TableSpec heap_profile_table = {
    "heap_profile_allocation",
    "For each call site, a row for all that it allocated and a negative one for what was freed",
    build_heap_profile,
    COLUMNS({"id", COLUMN_ROW_ID}, {"ts", COLUMN_INTEGER}, {"upid", COLUMN_KEY},
            {"heap_name", COLUMN_TEXT}, {"callsite_id", COLUMN_KEY}, {"count", COLUMN_INTEGER},
            {"size", COLUMN_INTEGER})};
