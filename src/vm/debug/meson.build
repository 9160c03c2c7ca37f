vm_sources += files(
  'debug_info.cpp',
  'hook.cpp',
  'value_names.cpp',
)
