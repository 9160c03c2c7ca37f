vm_sources += files(
  'control.cpp',
  'coroutine_library.cpp',
  'debug_library.cpp',
)
subdir('native')
