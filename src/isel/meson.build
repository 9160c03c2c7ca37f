isel_sources = files(
  'target_scalar.cpp',
  'target_vector.cpp',
  'shuffle_patterns.cpp',
  'vector_patterns.cpp',
  'select_vector.cpp',
)

isel_part = static_library('limb_isel', isel_sources, include_directories: includes, cpp_args: part_arguments,
  gnu_symbol_visibility: 'hidden', dependencies: [asmjit])
