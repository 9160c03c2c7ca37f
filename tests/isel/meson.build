# For any test that runs a graph as machine code: `dependencies: isel_testing`, and include "isel/code_runner.h".
isel_testing = declare_dependency(include_directories: '..',
  dependencies: [dag_testing, asmjit, cpp.find_library('Zydis')], link_with: [
  static_library('isel_testing', 'code_runner.cpp', dependencies: dag_testing, override_options: test_options),
  isel_part, legalize_part])

isel_random_test = executable('isel_random_test', 'random_test.cpp', 'legal_graphs.cpp', dependencies: isel_testing,
  override_options: test_options)
test('random graphs', needs_level, args: [every_level, isel_random_test], suite: 'isel', timeout: 300)

isel_text_test = executable('isel_text_test', 'text_test.cpp', dependencies: isel_testing, override_options: test_options)
test('listings', isel_text_test, suite: 'isel', args: files('patterns.dag', 'registers.dag'))

test('links', executable('isel_links_test', 'links_test.cpp', dependencies: [isel_testing, catch2],
  override_options: test_options), suite: 'isel')

isel_pipeline_test = executable('isel_pipeline_test', 'pipeline_test.cpp', dependencies: isel_testing,
  override_options: test_options)
test('whole pipeline', needs_level, args: [every_level, isel_pipeline_test], suite: 'isel', timeout: 300)

test('macro assembler', executable('macro_assembler_test', 'macro_assembler_test.cpp', dependencies: [isel_testing, catch2],
  override_options: test_options), suite: 'isel')
