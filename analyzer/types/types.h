/* Answers questions about types from a module's debug information, or from a pack. Only what a
 * question needs is read. What is not known for certain is NULL. Types that it gives are open. */
#ifndef HEAPLEDGER_TYPES_TYPES_H
#define HEAPLEDGER_TYPES_TYPES_H

#include "base/warnings.h"
#include "code/code.h"
#include "types/type.h"

Types *types_new(Symbolizer *symbolizer);
void types_free(Types *types);

/* Whether anything can be known of the module's types. */
bool types_are_known(Types *types, const Module *module);

/* What is asked next is about a block from this stack. The units of its innermost frames are likely
 * to have the answers, which spares a search of the others. */
void types_expect(Types *types, Code *code, StackId stack);

/* Of the global variable that begins at `offset`, an address less the load bias. */
Type *types_of_variable(Types *types, const Module *module, uint64_t offset);

/* The class `name`, if the virtual function at `offset` is its own. */
Type *types_of_method(Types *types, const Module *module, uint64_t offset, const char *name);

/* The same by its name alone, which may take a search of the whole module. */
Type *types_of_class(Types *types, const Module *module, const char *name);

/* As module_symbols_deleted_bytes(). It needs no debug information. */
uint32_t types_deleted_bytes(Types *types, const Module *module, uint64_t offset, uint64_t most);

/* ---- Stacks (calls.c) ------------------------------------------------------------------------ */

typedef struct {
  Type *type;
  bool is_array; /* It makes room for any number of them. */
} Allocated;

/* What the standard template at the inner end of a stack allocates, such as make_unique<T>. */
Allocated types_allocated_by(Types *types, Code *code, StackId stack);

/* Another class of that size, if the function that allocated at a stack has a result or a variable
 * that points to it, and nothing that points to `type`, which must have a name. Or NULL. */
Type *types_rival_of(Types *types, Code *code, StackId stack, const Type *type);

/* Whether the stack begins with a call of operator new[]. */
bool types_is_array_new(Types *types, Code *code, StackId stack);

/* ---- Packs (type_pack.c) --------------------------------------------------------------------- */

/* Uses that of the recording in `directory`, if it has one. Repeating it costs little. */
void types_use_pack(Types *types, const char *directory, Warnings *warnings);

/* The contents of one, with every answer so far. */
GBytes *types_pack(Types *types);

#endif
