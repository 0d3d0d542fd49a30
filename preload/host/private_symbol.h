/* A program seldom exports its own functions, so the loader cannot find them. */
#ifndef HEAPLEDGER_HOST_PRIVATE_SYMBOL_H
#define HEAPLEDGER_HOST_PRIVATE_SYMBOL_H

/* The function `name` in the executable's symbol table. NULL if there is none, or it is stripped.
 */
void *find_private_function(const char *name);

#endif
