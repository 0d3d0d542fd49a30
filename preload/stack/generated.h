/* Return addresses in code that the program generated, and the lines of its perf map.
 *
 * Both go into the definitions in the order in which they were seen, and the map is read just
 * before each new address, so the last line that covers a frame names it. Code is freed with no
 * call that we see. So the map is also read once a tick, and a line that covers a known address
 * retires its frame: the next use gets a new one. Whether that line is about the old frame too is
 * told from the bytes around the address. See docs/format.md. */
#ifndef HEAPLEDGER_STACK_GENERATED_H
#define HEAPLEDGER_STACK_GENERATED_H

#include "stack/step_rule.h"
#include "state/state.h"

/* Whether this image has had such a frame. Until then nothing here costs anything. */
extern HIDDEN atomic_bool has_generated_code;

/* For each image. `flags` are its ProcessFlags. */
void generated_start(int pid, uint32_t flags);

/* The rule for a return address outside every module, which is defined in the trace if it is new.
 */
StepRule generated_rule(uintptr_t ip);

/* Copies what is new in the perf map. */
void generated_read_names(void);
/* The same, unless some thread has done so in this tick. */
void generated_catch_up(uint64_t tick);

/* The same for a frame that the last walk did not have, a few times a tick. That is where new code
 * at an old address mostly shows. Returns whether it looked. */
bool generated_check(void);

/* Whatever code was in `range` is gone. */
void generated_forget(Span range);

#endif
