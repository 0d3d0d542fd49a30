/* Builds a string in the caller's memory, since the recorder must stay out of stdio. */
#ifndef HEAPLEDGER_OS_TEXT_H
#define HEAPLEDGER_OS_TEXT_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* `start` always holds a terminated string. What does not fit is dropped, and sets `overflowed`. */
typedef struct {
  char *start;
  size_t length, capacity;
  bool overflowed;
} Text;

Text text_in(char *memory, size_t capacity);
#define TEXT_IN(array) text_in(array, sizeof(array))

void text_add_bytes(Text *text, const char *bytes, size_t count);
void text_add(Text *text, const char *string);
void text_add_number(Text *text, uint64_t number, unsigned base);
/* Adds `path`, after the working directory if it is relative. */
void text_add_absolute(Text *text, const char *path);

/* The part of `path` after its last slash. */
const char *path_base(const char *path);
/* Whether it names glibc's main library, which had the version in its name before 2.34. */
bool path_is_glibc(const char *path);
/* The rest of `string` if it starts with `prefix`, or else NULL. */
const char *after_prefix(const char *string, const char *prefix);

static inline bool is_digit(char c) { return c >= '0' && c <= '9'; }

#endif
