vm_sources += files(
  'field_cache.cpp',
  'name_cache.cpp',
)
