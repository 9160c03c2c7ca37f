vm_sources += files(
  'array_part.cpp',
  'dictionary.cpp',
  'gaps.cpp',
  'history.cpp',
  'metamethod.cpp',
  'metatable.cpp',
  'shape.cpp',
  'table.cpp',
  'table_site.cpp',
  'watch.cpp',
)
