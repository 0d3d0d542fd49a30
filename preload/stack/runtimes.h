/* The language runtimes whose code has frame pointers in place of unwind information. They are
 * known by what their modules export, and a forked child keeps what its parent found. */
#ifndef HEAPLEDGER_STACK_RUNTIMES_H
#define HEAPLEDGER_STACK_RUNTIMES_H

#include "common/format/records.h"
#include "common/go/function_table.h"
#include "host/loader.h"
#include "stack/step_rule.h"

/* Every module with Go and C in it exports this function. */
#define GO_CGO_EXPORT "_cgo_topofstack"

/* These three are for one thread at a time. The segments are the module's. */
void runtimes_note(const LoadedModule *module, Segments segments);
void runtimes_forget(const void *handle);
void runtimes_forget_all(void);
/* For a return address in a module that was noted, where no unwind information leads on. */
StepRule runtimes_rule(const LoadedModule *module, uintptr_t ip);

/* The runtime that generated code is taken to be from. Call it only once such code has run. */
RuntimeKind runtimes_generator(void);

/* The Go function that holds `address`. Its name is "" if there is none. */
GoFunction runtimes_go_function(uintptr_t address);
/* The Go function of that name in the module that holds `address`; it is at 0 if there is none. */
GoFunction runtimes_go_function_named(uintptr_t address, const char *name);

/* The number of Go modules that were noted. */
extern HIDDEN _Atomic unsigned go_module_count;

#endif
