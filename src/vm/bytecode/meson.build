vm_sources += files(
  'dump.cpp',
  'encoding.cpp',
  'undump.cpp',
)
