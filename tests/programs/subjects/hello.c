/* An ordinary program, which the tests copy and make setuid. */
#include "hello.h"

int main(void) { return say_hello(); }
