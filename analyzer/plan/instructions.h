/* Reading and writing instructions, as far as that is the same for all CPUs. For arch/ only. */
#ifndef HEAPLEDGER_PLAN_INSTRUCTIONS_H
#define HEAPLEDGER_PLAN_INSTRUCTIONS_H

#include "plan/cpu.h"

#define CAPSTONE_AARCH64_COMPAT_HEADER /* Version 6 has other names than 4 and 5. */
#include <capstone.h>

/* NULL if the library was built without that CPU. */
Decoder *decoder_open(cs_arch cpu, cs_mode mode);

/* Moves past the instruction that it returns, which lasts until the next call. NULL if unknown. */
const cs_insn *decode(Decoder *decoder, Loaded *code);

static inline Loaded skip(Loaded code, uint64_t bytes) {
  return (Loaded){code.address + bytes, code.size - bytes, code.bytes + bytes};
}

typedef struct {
  uint8_t *next, *end;
  uint64_t address; /* Where `next` will be. */
  bool failed;      /* From then on nothing is written. */
} Writer;

void put_bytes(Writer *writer, const void *bytes, size_t count);

/* For the three parts of a diversion, whose cell will be at `cell`. */
Writer writer_of_patch(Diversion *diversion, uint64_t address, uint8_t bytes);
Writer writer_of_way_to_hook(Diversion *diversion, uint64_t cell);
Writer writer_of_original(Diversion *diversion, uint64_t cell);

#define TOO_SHORT "is too short"
#define IMMOVABLE "starts with an instruction that cannot be moved"
#define OUT_OF_REACH "is out of reach"

#endif
