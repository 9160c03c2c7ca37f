vm_sources += files(
  'interpreter.cpp',
  'quicken.cpp',
  'slow_paths.cpp',
)
