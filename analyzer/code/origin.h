/* The call that a person would name a site by: the innermost that the program's author wrote, past
 * the runtime, libraries and allocator wrappers. See docs/origins.md.
 *
 * It looks up the frames only as far as that call, so ask about the sites that are shown. */
#ifndef HEAPLEDGER_CODE_ORIGIN_H
#define HEAPLEDGER_CODE_ORIGIN_H

#include "code/wrappers.h"

typedef struct {
  Call call;      /* Zeros if the stack has none, as when it is all the runtime's. */
  uint32_t depth; /* How many frames lie inside the call's own. */
  bool calls_library;
} SiteOrigin;

/* The index must be up to date. */
SiteOrigin code_origin(Code *code, StackId stack);

/* The same for any frames, innermost first. */
SiteOrigin code_origin_of_frames(Code *code, const FrameId *frames, size_t count);

#endif
