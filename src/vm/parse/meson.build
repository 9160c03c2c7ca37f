vm_sources += files(
  'assembler.cpp',
  'expressions.cpp',
  'lexer.cpp',
  'load.cpp',
  'mutability.cpp',
  'operand.cpp',
  'operators.cpp',
  'parser.cpp',
  'scopes.cpp',
  'statements.cpp',
  'symbols.cpp',
)
