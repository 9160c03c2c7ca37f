jit_sources = files(
)

jit_part = static_library('limb_jit', jit_sources, include_directories: includes, cpp_args: part_arguments,
  gnu_symbol_visibility: 'hidden', dependencies: [xxhash])
