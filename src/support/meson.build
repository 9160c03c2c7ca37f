support_sources = files(
  'atomics.cpp',
  'calling_convention.cpp',
  'floats.cpp',
  'number_theory.cpp',
  'word_division.cpp',
  'word_powers.cpp',
  'words.cpp',
)

support_part = static_library('limb_support', support_sources, include_directories: includes,
  cpp_args: part_arguments + cpp.get_supported_arguments('-mcx16'), gnu_symbol_visibility: 'hidden', dependencies: [xxhash])
