vm_sources += files(
  'debug_info.cpp',
  'hook.cpp',
  'stack_walk.cpp',
  'value_names.cpp',
)
