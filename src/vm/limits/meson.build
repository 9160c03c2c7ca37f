vm_sources += files(
  'alarm.cpp',
  'limits.cpp',
)
