/* What the recorder reads in, and writes into, code that has no unwind information. Include
 * code_cpu.h, which adds the CPU's figures. */
#ifndef HEAPLEDGER_ARCH_CODE_H
#define HEAPLEDGER_ARCH_CODE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* What a frame pointer points to. The caller's SP is past it. */
typedef struct {
  uintptr_t caller_bp, return_address;
} FrameRecord;

typedef enum { CALL_NONE, CALL_DIRECT, CALL_INDIRECT } CallKind;

/* The kind of call that could end at `end`. It reads the LONGEST_CALL_BYTES before. */
CallKind cpu_call_before(const uint8_t *end);

/* Where Go's runtime.asmcgocall keeps the goroutine during the call that returns to `code`, in
 * words above SP; or -1 if that call did not leave the goroutine's stack. The word that is
 * GO_DEPTH_WORD from there has how deep that stack was. */
int cpu_go_saved_goroutine(const uint8_t *code);

enum { GO_EXIT_PATCH_BYTES = 16 };
typedef void GoExitHook(int status, uintptr_t return_address, uintptr_t bp);

/* Fills `patch` with what makes the runtime.exit at `code` jump to `hook`, which starts on the
 * goroutine's small stack. Returns false if the code is not as expected. */
bool cpu_go_exit_patch(const uint8_t *code, GoExitHook *hook, uint8_t patch[GO_EXIT_PATCH_BYTES]);

#endif
