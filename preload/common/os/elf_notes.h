/* The notes of an ELF module, such as its build id. */
#ifndef HEAPLEDGER_OS_ELF_NOTES_H
#define HEAPLEDGER_OS_ELF_NOTES_H

#include "common/os/arithmetic.h"

#include <elf.h>
#include <string.h>

typedef struct {
  const uint8_t *value; /* NULL if there is no such note. */
  size_t bytes;
} GnuNote;

/* The first of that type in `notes`, which holds the first `bytes` of a PT_NOTE segment. */
static inline GnuNote gnu_note(const Elf64_Phdr *segment, const uint8_t *notes, size_t bytes,
                               uint32_t type) {
  size_t unit = segment->p_align == 8 ? 8 : 4;
  Elf64_Nhdr note;
  for (size_t at = 0, value; at + sizeof note <= bytes;
       at = round_up(value + note.n_descsz, unit)) {
    memcpy(&note, notes + at, sizeof note);
    value = round_up(at + sizeof note + note.n_namesz, unit);
    if (value + note.n_descsz <= bytes && note.n_type == type &&
        note.n_namesz == sizeof ELF_NOTE_GNU &&
        memcmp(notes + at + sizeof note, ELF_NOTE_GNU, sizeof ELF_NOTE_GNU) == 0)
      return (GnuNote){notes + value, note.n_descsz};
  }
  return (GnuNote){0};
}

#endif
