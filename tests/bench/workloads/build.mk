# A process tree: compiles three C files ROUNDS times, and keeps nothing.
here := $(dir $(lastword $(MAKEFILE_LIST)))
sources := $(addprefix $(here),churn.c handoff.c hoard.c)
jobs := $(foreach round,$(shell seq $(ROUNDS)),$(addsuffix .$(round),$(sources)))

.PHONY: all $(jobs)
all: $(jobs)
$(jobs):
	@gcc -O2 -c $(basename $@) -o /dev/null
