# Without tail calls, every function of the example shows in its stacks.
add_compile_options(-g -fno-optimize-sibling-calls)
add_library(images SHARED images.c)
add_executable(shop shop.c)
target_link_libraries(shop PRIVATE images)
