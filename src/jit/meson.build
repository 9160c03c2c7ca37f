jit_sources = files(
  'record/native/operations.cpp',
  'record/native/steps.cpp',
)

jit_part = static_library('limb_jit', jit_sources, include_directories: includes, cpp_args: part_arguments,
  gnu_symbol_visibility: 'hidden', dependencies: [xxhash])
