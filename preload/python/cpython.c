#include "python/cpython.h"

Interpreter python;
