# What the tests of every compiler part share: `dependencies: dag_testing`.
dag_testing = declare_dependency(include_directories: [includes, include_directories('.')], link_with: [
  static_library('dag_testing', 'pattern_instance.cpp', 'random_graph.cpp', 'test_host.cpp', 'text_runner.cpp', 'world.cpp',
    include_directories: includes, override_options: test_options),
  dag_part, support_part])

dag_tests = {
  'rules': files(
    'guards.dag',
    'integers.dag',
    'loops.dag',
    'memory.dag',
    'sinking.dag',
    'vectors.dag',
  ),
  'random': ['20000'],
  'bounds': [],
  'verify': [],
}
foreach name, arguments : dag_tests
  program = executable('dag_@0@_test'.format(name), name + '_test.cpp', dependencies: dag_testing,
    override_options: test_options)
  test(name, program, suite: 'dag', args: arguments, timeout: 300)
endforeach
