# The recorder again, checking each of its stacks.
add_recorder(heapledger_verifying 1 verify_stack.c)
target_link_options(heapledger_verifying PRIVATE -static-libgcc)
set_target_properties(heapledger_verifying PROPERTIES OUTPUT_NAME heapledger)
