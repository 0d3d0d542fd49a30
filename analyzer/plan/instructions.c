#include "plan/instructions.h"

#include <string.h>

struct Decoder {
  csh handle;
  cs_insn *instruction;
};

Decoder *decoder_open(cs_arch cpu, cs_mode mode) {
  csh handle = 0;
  if (cs_open(cpu, mode, &handle) != CS_ERR_OK) return NULL;
  cs_option(handle, CS_OPT_DETAIL, CS_OPT_ON);
  Decoder *decoder = g_new(Decoder, 1);
  *decoder = (Decoder){handle, cs_malloc(handle)};
  return decoder;
}

void decoder_free(Decoder *decoder) {
  cs_free(decoder->instruction, 1);
  cs_close(&decoder->handle);
  g_free(decoder);
}

const cs_insn *decode(Decoder *decoder, Loaded *code) {
  return code->size && cs_disasm_iter(decoder->handle, &code->bytes, &code->size, &code->address,
                                      decoder->instruction)
             ? decoder->instruction
             : NULL;
}

void put_bytes(Writer *writer, const void *bytes, size_t count) {
  writer->failed |= count > (size_t)(writer->end - writer->next);
  if (writer->failed) return;
  memcpy(writer->next, bytes, count);
  writer->next += count;
  writer->address += count;
}

static Writer writer_at(uint8_t *bytes, size_t capacity, uint64_t address) {
  return (Writer){bytes, bytes + capacity, address, false};
}

Writer writer_of_patch(Diversion *diversion, uint64_t address, uint8_t bytes) {
  diversion->patched = (Extent){address, bytes};
  return writer_at(diversion->patch, bytes, address);
}

Writer writer_of_way_to_hook(Diversion *diversion, uint64_t cell) {
  return writer_at(diversion->cell.to_hook, CELL_CODE_BYTES, cell + offsetof(Cell, to_hook));
}

Writer writer_of_original(Diversion *diversion, uint64_t cell) {
  return writer_at(diversion->cell.original, CELL_CODE_BYTES, cell + offsetof(Cell, original));
}
