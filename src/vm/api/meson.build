vm_sources += files(
  'api_control.cpp',
  'api_debug.cpp',
  'api_limits.cpp',
  'api_stack.cpp',
  'api_tables.cpp',
  'api_values.cpp',
  'api_variables.cpp',
  'auxiliary_arguments.cpp',
  'auxiliary_buffer.cpp',
  'auxiliary_errors.cpp',
  'auxiliary_state.cpp',
  'auxiliary_values.cpp',
)
