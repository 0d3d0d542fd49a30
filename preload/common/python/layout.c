#include "common/python/layout.h"

#include "common/os/compiler.h"

#include <stddef.h>

// clang-format off
static const PythonLayout layouts[] = {
    {9, 16, {24, 0}, {0, 0}, {32, 24, 104, 48, 0, 0}, {176, 112, 104, 40, 120, 0}, {48, 72},
     {0}, {0}},
    {10, 16, {24, 48}, {0, 8}, {32, 24, 96, 48, 0, 0}, {176, 112, 104, 40, 120, 0}, {48, 72},
     {0}, {-640, true}},
    {11, 24, {0, 56}, {8, 16}, {32, 48, 56, 8, 69, 68}, {184, 120, 112, 72, 136, 168}, {48, 72},
     {8, false}, {-640, true}},
    {12, 24, {0, 56}, {0, 8}, {0, 8, 56, 24, 70, 0}, {192, 120, 112, 68, 136, 176}, {40, 56},
     {8, false}, {-644, true}},
    {13, 0, {72, 0}, {0, 0}, {0, 8, 56, 24, 70, 0}, {200, 120, 112, 68, 136, 184}, {40, 56},
     {8, false}, {-640, true}},
    {14, 0, {72, 0}, {0, 0}, {0, 8, 56, 24, 74, 0}, {208, 120, 112, 68, 136, 192}, {40, 56},
     {-8, false}, {-8, false}},
};
// clang-format on

const PythonLayout *python_layout(unsigned minor) {
  unsigned row = minor - layouts[0].minor;
  return row < COUNT_OF(layouts) ? &layouts[row] : NULL;
}
