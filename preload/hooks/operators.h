/* C++'s operator new and operator delete. */
#ifndef HEAPLEDGER_HOOKS_OPERATORS_H
#define HEAPLEDGER_HOOKS_OPERATORS_H

/* Works out whose operators the program would have used. Calls the loader. */
void operators_install(void);

#endif
