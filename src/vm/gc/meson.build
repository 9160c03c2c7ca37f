vm_sources += files(
  'check.cpp',
  'control.cpp',
  'cycle.cpp',
  'finalizers.cpp',
  'large.cpp',
  'mark.cpp',
  'pages.cpp',
  'shape_ids.cpp',
  'string_set.cpp',
  'system_memory.cpp',
  'weak.cpp',
  'weak_set.cpp',
)
