vm_sources += files(
  'quicken.cpp',
  'slow_paths.cpp',
)

interpreter_source = files('interpreter.cpp')
