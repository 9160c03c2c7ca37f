cli_sources = files(
  'chunks.cpp',
  'command_line.cpp',
  'deadline.cpp',
  'main.cpp',
  'prompt.cpp',
)
