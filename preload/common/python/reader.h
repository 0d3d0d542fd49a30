/* Reads CPython's strings and dictionaries, through a function that cannot fault. What is not as
 * expected reads as empty. */
#ifndef HEAPLEDGER_PYTHON_READER_H
#define HEAPLEDGER_PYTHON_READER_H

#include "common/os/text.h"
#include "common/python/layout.h"

typedef struct {
  const PythonLayout *layout;
  /* The word at an address, or 0 if that is not aligned or cannot be read. */
  uint64_t (*word)(void *context, uint64_t address);
  void *context;
} PythonReader;

static inline uint64_t python_word(const PythonReader *reader, uint64_t address) {
  return reader->word(reader->context, address);
}

/* A little-endian number of 1, 2 or 4 bytes that is aligned to its size. */
uint32_t python_number(const PythonReader *reader, uint64_t address, unsigned bytes);

/* Bits of a type's flags. */
#define PYTHON_COLLECTED (1U << 14)
#define PYTHON_LIST (1U << 25)
#define PYTHON_BYTES (1U << 27)
#define PYTHON_TEXT (1U << 28)
#define PYTHON_DICT (1U << 29)
#define PYTHON_TYPE (1U << 31)
bool python_is(const PythonReader *reader, uint64_t object, uint32_t flag);

/* Adds a str as UTF-8. The bytes that a file's name has beside that are added as they are. */
void python_add_text(const PythonReader *reader, uint64_t object, Text *text);

/* The entries of a dictionary that are still to come. */
typedef struct {
  uint64_t next, left, step;
} PythonEntries;

typedef struct {
  uint64_t key, value;
  uint64_t value_at; /* Where the dictionary has its pointer to the value. */
} PythonEntry;

/* None for an instance's dictionary that shares its keys. */
PythonEntries python_entries(const PythonReader *reader, uint64_t dict);
bool python_next_entry(const PythonReader *reader, PythonEntries *entries, PythonEntry *entry);

/* Adds the `__name__` of a module's globals, where that is their first entry. */
void python_add_module_name(const PythonReader *reader, uint64_t globals, Text *text);

#endif
