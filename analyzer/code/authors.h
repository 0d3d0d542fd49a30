/* Who wrote a call's code, as far as its module, its file and its name tell. */
#ifndef HEAPLEDGER_CODE_AUTHORS_H
#define HEAPLEDGER_CODE_AUTHORS_H

#include "code/code.h"

typedef enum {
  BY_PROGRAM,
  BY_LIBRARY, /* A library of the system's, an interpreter or a VM, or what comes with those. */
  BY_RUNTIME, /* The standard library of C, C++ or Rust, be it compiled into the program or not. */
} Author;

/* What the module alone tells, with no symbols. Any of its calls may still be the runtime's. */
Author frame_author(const Frame *frame);

Author call_author(Call call);

/* Whether a C++ or Rust name is one of the standard library's. It may be NULL. */
bool name_is_standard(const char *name);

/* Whether the module came with the system. */
bool module_is_installed(const Module *module);

/* Whether the library has the program's name, as libjq has jq's, and so has its authors too. */
bool module_is_named_after(const Module *library, const Module *program);

#endif
