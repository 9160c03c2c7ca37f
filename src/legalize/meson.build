legalize_sources = files(
  'calls.cpp',
  'compose.cpp',
  'divide.cpp',
  'expand.cpp',
  'floats.cpp',
  'legalize.cpp',
  'limbs.cpp',
  'lowering.cpp',
  'memory.cpp',
  'multiply.cpp',
  'promote.cpp',
  'reciprocal.cpp',
  'shifts.cpp',
  'target.cpp',
)

legalize_part = static_library('limb_legalize', legalize_sources, include_directories: includes, cpp_args: part_arguments,
  gnu_symbol_visibility: 'hidden', dependencies: [xxhash])
