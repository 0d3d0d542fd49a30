/* Go leaves by a system call of its own, so neither an exit handler nor a hook would see it. */
#ifndef HEAPLEDGER_LIFECYCLE_GO_EXIT_H
#define HEAPLEDGER_LIFECYCLE_GO_EXIT_H

/* In a cgo program, makes runtime.exit end the recording first. It calls the loader, and must
 * follow the definition of the modules and precede the start of Go's runtime. */
void go_exit_install(void);

#endif
