#include "export/pprof_writer.h"

#include "base/memory.h"
#include "base/vector.h"
#include "symbols/identity.h"

#include <zlib.h>

enum { BATCH_BYTES = 64 * 1024, GZIP_WINDOW_BITS = MAX_WBITS + 16, DEFAULT_MEMORY_LEVEL = 8 };

/* Addresses are relative to their module, so that all processes and all runs share them. */
static const uint64_t MODULE_ADDRESS_LIMIT = UINT64_C(1) << 40;

struct PprofWriter {
  FILE *file;
  Code *code;
  z_stream gzip;
  GByteArray *batch;
  GHashTable *texts;     /* text -> index */
  GHashTable *functions; /* The indexes of its name and its file, in one word -> id */
  GHashTable *mappings;  /* Module * -> id */
  Vector locations;      /* uint32_t by FrameId: its id, or 0. */
  uint32_t location_count;
};

static void compress_batch(PprofWriter *writer, int flush) {
  uint8_t out[BATCH_BYTES];
  writer->gzip.next_in = writer->batch->data;
  writer->gzip.avail_in = writer->batch->len;
  do {
    writer->gzip.next_out = out;
    writer->gzip.avail_out = sizeof out;
    deflate(&writer->gzip, flush);
    fwrite(out, 1, sizeof out - writer->gzip.avail_out, writer->file);
  } while (writer->gzip.avail_out == 0);
  g_byte_array_set_size(writer->batch, 0);
}

PprofWriter *pprof_writer_new(FILE *file, Code *code) {
  PprofWriter *writer = g_new(PprofWriter, 1);
  *writer = (PprofWriter){.file = file,
                          .code = code,
                          .batch = g_byte_array_new(),
                          .texts = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
                          .functions = g_hash_table_new(NULL, NULL),
                          .mappings = g_hash_table_new(NULL, NULL)};
  if (deflateInit2(&writer->gzip, Z_BEST_SPEED, Z_DEFLATED, GZIP_WINDOW_BITS, DEFAULT_MEMORY_LEVEL,
                   Z_DEFAULT_STRATEGY) != Z_OK)
    memory_exhausted();
  pprof_text(writer, "");
  return writer;
}

void pprof_writer_finish(PprofWriter *writer) {
  compress_batch(writer, Z_FINISH);
  deflateEnd(&writer->gzip);
  g_byte_array_unref(writer->batch);
  g_hash_table_unref(writer->texts);
  g_hash_table_unref(writer->functions);
  g_hash_table_unref(writer->mappings);
  vector_clear(&writer->locations);
  g_free(writer);
}

void pprof_write(PprofWriter *writer, const Pprof__Profile *part) {
  guint used = writer->batch->len;
  g_byte_array_set_size(writer->batch, used + pprof__profile__get_packed_size(part));
  pprof__profile__pack(part, writer->batch->data + used);
  if (writer->batch->len >= BATCH_BYTES) compress_batch(writer, Z_NO_FLUSH);
}

int64_t pprof_text(PprofWriter *writer, const char *text) {
  void *known = NULL;
  if (g_hash_table_lookup_extended(writer->texts, text, NULL, &known))
    return GPOINTER_TO_UINT(known);
  guint index = g_hash_table_size(writer->texts);
  g_hash_table_insert(writer->texts, g_strdup(text), GUINT_TO_POINTER(index));
  g_autofree char *valid = g_utf8_make_valid(text, -1);
  pprof_write(writer, PPROF(Profile, profile, .n_string_table = 1, .string_table = &valid));
  return index;
}

/* Sets `*id` to the number of `key` in `ids`, from 1. Returns whether it is new. */
static bool assign_id(GHashTable *ids, const void *key, uint64_t *id) {
  *id = GPOINTER_TO_SIZE(g_hash_table_lookup(ids, key));
  if (*id) return false;
  *id = g_hash_table_size(ids) + 1;
  return g_hash_table_insert(ids, (void *)key, GSIZE_TO_POINTER(*id));
}

uint64_t pprof_mapping(PprofWriter *writer, const Module *module) {
  uint64_t id = 0;
  if (!module || !assign_id(writer->mappings, module, &id)) return id;
  g_autofree char *build_id = module_identity_build_id(&module->identity);
  /* The flags keep pprof from looking for names itself, in a file that may have been rebuilt. */
  Pprof__Mapping *mapping =
      PPROF(Mapping, mapping, .id = id, .memory_limit = MODULE_ADDRESS_LIMIT, .has_functions = true,
            .has_filenames = true, .has_line_numbers = true, .has_inline_frames = true);
  mapping->filename = pprof_text(writer, module->identity.path);
  mapping->build_id = pprof_text(writer, build_id);
  pprof_write(writer, PPROF(Profile, profile, .n_mapping = 1, .mapping = &mapping));
  return id;
}

static uint64_t function_id(PprofWriter *writer, const Frame *frame, const SourceFrame *call) {
  g_autofree char *text = code_call_name(frame, call);
  int64_t name = pprof_text(writer, text);
  int64_t file = pprof_text(writer, call->file ? call->file : "");
  uint64_t id = 0;
  if (!assign_id(writer->functions, GSIZE_TO_POINTER(file << 32 | name), &id)) return id;
  Pprof__Function *function =
      PPROF(Function, function, .id = id, .name = name, .system_name = name, .filename = file);
  pprof_write(writer, PPROF(Profile, profile, .n_function = 1, .function = &function));
  return id;
}

static void write_location(PprofWriter *writer, const Frame *frame, uint64_t id) {
  const SourceFrames *source = code_source(writer->code, frame->id);
  Pprof__Line *lines = g_new(Pprof__Line, source->count);
  Pprof__Line **pointers = g_new(Pprof__Line *, source->count);
  for (size_t i = 0; i < source->count; i++) {
    const SourceFrame *call = &source->frames[i];
    lines[i] =
        *PPROF(Line, line, .function_id = function_id(writer, frame, call), .line = call->line);
    pointers[i] = &lines[i];
  }
  Pprof__Location *location = PPROF(
      Location, location, .id = id, .mapping_id = pprof_mapping(writer, frame->module),
      .address = frame->module ? frame->offset - 1 : 0, .n_line = source->count, .line = pointers);
  pprof_write(writer, PPROF(Profile, profile, .n_location = 1, .location = &location));
  g_free(pointers);
  g_free(lines);
}

uint64_t pprof_location(PprofWriter *writer, FrameId frame) {
  uint32_t *id = VECTOR_AT(&writer->locations, uint32_t, frame);
  if (*id) return *id;
  *id = ++writer->location_count;
  write_location(writer, code_frame(writer->code, frame), *id);
  return *id;
}
