# What the tests of every compiler part share: `dependencies: dag_testing`.
dag_testing = declare_dependency(include_directories: [includes, include_directories('.')], link_with: [
  static_library('dag_testing', 'random_graph.cpp', 'text_runner.cpp', 'world.cpp',
    include_directories: includes, override_options: test_options),
  dag_part, support_part])

dag_text_test = executable('dag_text_test', 'text_test.cpp', dependencies: dag_testing, override_options: test_options)
test('text', dag_text_test, suite: 'dag', args: files(
  'memory.dag',
))

dag_random_test = executable('dag_random_test', 'random_test.cpp', dependencies: dag_testing,
  override_options: test_options)
test('random', dag_random_test, suite: 'dag', args: ['20000'], timeout: 300)
