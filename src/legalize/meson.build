legalize_sources = files(
  'reciprocal.cpp',
)

legalize_part = static_library('limb_legalize', legalize_sources, include_directories: includes, cpp_args: part_arguments,
  gnu_symbol_visibility: 'hidden', dependencies: [xxhash])
