vm_sources += files(
  'assembler.cpp',
  'expression.cpp',
  'lexer.cpp',
  'load.cpp',
  'mutability.cpp',
  'operators.cpp',
  'parser.cpp',
  'parser_expressions.cpp',
  'parser_statements.cpp',
  'scopes.cpp',
  'symbols.cpp',
)
