#include "state/image.h"

#include "common/os/sys.h"

ImageIdentity this_image = {.era = 1};

bool image_is_caller(void) { return sys(getpid) == this_image.pid; }
