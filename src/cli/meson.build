cli_sources = files(
  'chunks.cpp',
  'command_line.cpp',
  'main.cpp',
  'prompt.cpp',
)
