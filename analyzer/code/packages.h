/* Which Python package a frame belongs to. */
#ifndef HEAPLEDGER_CODE_PACKAGES_H
#define HEAPLEDGER_CODE_PACKAGES_H

#include "code/code.h"

/* Notes the `__name__` that a Python frame's code ran under, which may be "". */
void packages_note(Code *code, const Frame *frame, const char *module_name);

/* The top-level package of a Python frame or of an installed extension, or else the name of the
 * script. NULL for other frames. The caller frees it. */
char *package_of(const Code *code, const Frame *frame);

/* Whether the module is CPython, or a part of it that only acts for Python code. */
bool module_is_python(const Module *module);

/* Whether the stack has Python code, or starts in the interpreter. */
bool stack_is_pythons(const Code *code, StackId stack);

#endif
