vm_sources += files(
  'float_text.cpp',
  'function.cpp',
  'number.cpp',
  'number_text.cpp',
  'string.cpp',
  'string_set.cpp',
  'userdata.cpp',
)
