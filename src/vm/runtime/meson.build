vm_sources += files(
  'dictionary.cpp',
  'function.cpp',
  'shape.cpp',
  'string.cpp',
  'table.cpp',
  'table_array.cpp',
  'table_site.cpp',
  'userdata.cpp',
  'watch.cpp',
)
