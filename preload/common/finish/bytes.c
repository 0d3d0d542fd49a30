/* A compiler may call memset and memcpy for any struct. In a loan, loan.ld gives it these. */
#include <stddef.h>

void *loan_memset(void *start, int value, size_t bytes) {
  for (volatile char *to = start; bytes; bytes--) *to++ = (char)value;
  return start;
}

void *loan_memcpy(void *start, const void *source, size_t bytes) {
  const char *from = source;
  for (volatile char *to = start; bytes; bytes--) *to++ = *from++;
  return start;
}
