vm_sources += files(
  'quicken.cpp',
  'slow_paths.cpp',
)

# These passes would merge the handlers' jumps, which the CPU predicts far better apart.
interpreter_part = static_library('limb_interpreter', 'interpreter.cpp', include_directories: includes,
  cpp_args: part_arguments + cpp.get_supported_arguments('-fno-gcse', '-fno-crossjumping', '-fno-tree-tail-merge'),
  gnu_symbol_visibility: 'hidden')
