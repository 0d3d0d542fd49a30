/* Short names for the compiler's attributes. */
#ifndef HEAPLEDGER_OS_COMPILER_H
#define HEAPLEDGER_OS_COMPILER_H

#define likely(condition) __builtin_expect(!!(condition), 1)
#define unlikely(condition) __builtin_expect(!!(condition), 0)
#define ALWAYS_INLINE static inline __attribute__((always_inline))
#define NOINLINE __attribute__((noinline))
/* A function that the host can see. */
#define EXPORT __attribute__((visibility("default")))
/* Exports `function`, whose name starts with "versioned_", as "NAME@VERSION" or "NAME@@DEFAULT". */
#define EXPORT_AS(function, name) __asm__(".symver " #function ", " name)
/* On a variable's declaration, this saves hot code a load from the GOT. */
#define HIDDEN __attribute__((visibility("hidden")))
/* Other TLS models can call malloc. */
#define THREAD_LOCAL __thread __attribute__((tls_model("initial-exec")))

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

#endif
