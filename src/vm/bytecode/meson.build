vm_sources += files(
  'dump.cpp',
  'undump.cpp',
)
