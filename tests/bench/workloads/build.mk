# A process tree: compiles the C files in this directory ROUNDS times, and keeps nothing.
here := $(dir $(lastword $(MAKEFILE_LIST)))
jobs := $(foreach round,$(shell seq $(ROUNDS)),$(addsuffix .$(round),$(wildcard $(here)*.c)))

.PHONY: all $(jobs)
all: $(jobs)
$(jobs):
	@gcc -O2 -c $(basename $@) -o /dev/null
